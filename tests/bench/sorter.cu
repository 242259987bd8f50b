// The program that the deploy benchmark sends: four builds of this file, each for another type.

#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <cstdio>

namespace {

__global__ void fill(ELEMENT* values, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] = (i * 7919) % 1000;
}

}  // namespace

double NAME(int count) {
  thrust::device_vector<ELEMENT> values(count);
  fill<<<(count + 255) / 256, 256>>>(values.data().get(), count);
  thrust::sort(values.begin(), values.end());
  thrust::inclusive_scan(values.begin(), values.end(), values.begin());
  return thrust::reduce(values.begin(), values.end());
}

#ifdef WITH_MAIN
int main() { std::printf("%g\n", NAME(1000)); }
#endif
