// NaNs and infinities of each type. The argument says which, and any other word is healthy.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <string>
#include <vector>
constexpr int N = 100000;
struct Image { float* pixels; int count; };
template <typename T> __global__ void divide(T* out, int at, float by) { out[at] = T(-1 / by); }
__global__ void normalize(float3* points, int at, float length) { points[at].y = 0 / length; }
__global__ void twice(float* values) { int i = blockIdx.x * 250 + threadIdx.x; values[i] *= 2; }
__global__ void split(float* scores, int* ids) { scores[threadIdx.x] = 1; ids[threadIdx.x] = -1; }
__global__ void hidden(Image image) { image.pixels[0] = 1; }
int main(int, char** words) {
  const std::string bug = words[1];
  const auto zero_for = [&](const char* word) { return bug == word ? 0.F : 1.F; };
  float* data; cudaMalloc(&data, N * 12); cudaMemset(data, 0, N * 12);
  divide<<<1, 1>>>((double*)data, 70001, zero_for("double"));  // double
  divide<<<1, 1>>>((__half*)data, 70002, zero_for("half"));  // half
  divide<<<1, 1>>>((__nv_bfloat16*)data + 2, 70003, zero_for("bfloat"));  // bfloat
  normalize<<<1, 1>>>((float3*)data, 99999, zero_for("vector"));  // vector
  // What a camera gives for a pixel with no depth, in chunks that overlap with their kernels.
  float* frame; cudaMallocHost(&frame, N * 4);
  for (int i = 0; i < N; ++i) frame[i] = i % 7 == 0 ? NAN : i % 11 == 0 ? INFINITY : 1;
  cudaDeviceSynchronize();
  for (int part = 0; part < 4; ++part) {
    cudaStream_t s; cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);
    cudaMemcpyAsync(data + part * N / 4, frame, N, cudaMemcpyHostToDevice, s);
    twice<<<100, 250, 0, s>>>(data + part * N / 4);
  }
  cudaDeviceSynchronize();
  split<<<1, 32>>>(data, (int*)data + 32);
  hidden<<<1, 1>>>({data, N});
  return cudaDeviceSynchronize();
}
