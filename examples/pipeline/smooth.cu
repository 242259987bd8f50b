// A stage that replaces each sample by a weighted sum of it and those before it.

#include <cuda_runtime.h>

#include "stage.h"

__global__ void smooth(const float* in, float* out, int count, const float* weights, int taps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float sum = 0;
  for (int tap = 0; tap < taps && tap <= i; ++tap) sum += weights[tap] * in[i - tap];
  out[i] = sum;
}

const char* RunStage(float* samples, int sample_count, const float* weights, int weight_count) {
  const size_t bytes = sample_count * sizeof(float);
  float* in = nullptr;
  cudaError_t error = cudaMalloc(&in, 2 * bytes + weight_count * sizeof(float));
  if (error != cudaSuccess) return cudaGetErrorString(error);
  float* out = in + sample_count;
  float* taps = out + sample_count;
  cudaMemcpy(in, samples, bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(taps, weights, weight_count * sizeof(float), cudaMemcpyHostToDevice);
  smooth<<<(sample_count + 127) / 128, 128>>>(in, out, sample_count, taps, weight_count);
  cudaMemcpy(samples, out, bytes, cudaMemcpyDeviceToHost);
  error = cudaGetLastError();
  cudaFree(in);
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
