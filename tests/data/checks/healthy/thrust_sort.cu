// Thrust's algorithms, which allocate as they go.
#include <thrust/device_vector.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/unique.h>
#include <cstdio>
struct Scatter { __device__ int operator()(int i) const { return i * 7919L % 1009; } };
int main() {
  for (int count : {1, 127, 128, 4097, 1000003}) {
    thrust::device_vector<int> keys(count);
    thrust::tabulate(keys.begin(), keys.end(), Scatter());
    thrust::sort(keys.begin(), keys.end());
    keys.erase(thrust::unique(keys.begin(), keys.end()), keys.end());
    thrust::inclusive_scan(keys.begin(), keys.end(), keys.begin());
    printf("%d ", int(keys.back()));
  }
  puts("done");
}
