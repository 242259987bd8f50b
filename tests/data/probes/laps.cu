// The last warp of each block comes late to a line that it passes twice, and one thread never does.
#include <cstdio>
__device__ float twice(float value) {
  return 2 * value;
}
__global__ void laps(float* out) {
  float value = threadIdx.x;
  if (threadIdx.x == 255) return;
  if (threadIdx.x >= 224) for (int i = 0; i < 3; ++i) value += i;
  for (int lap = 0; lap < 2; ++lap) {
    value = twice(value);
    __syncwarp();
  }
  out[blockIdx.x * 256 + threadIdx.x] = value;
}
int main() {
  float* out;
  cudaMalloc(&out, 2400 * 256 * 4);
  laps<<<2400, 256>>>(out);
  puts(cudaGetErrorString(cudaDeviceSynchronize()));
}
