// 300 frames, or with an argument one.
// The last one is written to frame.bin.
#include <cstdio>
#include <vector>
constexpr int W = 1920, H = 1080;
__device__ __forceinline__ float shade(int x, int y) {
  return sinf(x * 0.01f) * y;  // SHADE
}
__global__ void render(float* out, int frame) {
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  if (y >= H) return;
  float value = shade(x, y) + frame;
  out[y * W + x] = value;  // STORE
  out[y * W + x] += 0;  // AFTER
}
int main(int count, char**) {
  float* image; cudaMalloc(&image, W * H * 4);
  for (int frame = 1; frame <= (count > 1 ? 1 : 300); ++frame)
    render<<<dim3(120, 68), dim3(16, 16)>>>(image, frame);
  std::vector<float> copy(W * H);
  cudaMemcpy(copy.data(), image, W * H * 4, cudaMemcpyDefault);
  FILE* file = fopen("frame.bin", "w");
  fwrite(copy.data(), 4, W * H, file);
  fclose(file);
  puts(cudaGetErrorString(cudaGetLastError()));
}
