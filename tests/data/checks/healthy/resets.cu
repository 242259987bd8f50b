// Memory that a reset frees, more allocations than get a hole, and calls that fail on purpose.
#include <cstdio>
#include <vector>
__global__ void set(float* data) { data[threadIdx.x] = 1; }
int main() {
  for (int round = 0; round < 3; ++round) {
    std::vector<float*> all(round == 1 ? 2000 : 3);
    for (float*& data : all) cudaMalloc(&data, 40), set<<<1, 10>>>(data);
    float *pinned, *huge, *nothing; cudaMallocHost(&pinned, 100);
    const int errors[] = {cudaMalloc(&huge, 1UL << 45), cudaMalloc(&nothing, 0), cudaFree(all[0]), cudaFree(all[0]), cudaFree(all[1] + 1), cudaDeviceSynchronize(), cudaDeviceReset()};
    for (int error : errors) printf("%d ", error);
  }
  puts("done");
}
