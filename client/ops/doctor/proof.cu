// `jdbg doctor` builds this, and stops in its kernel.
#include <cstdio>

__global__ void jdbgProof(int* out) { out[threadIdx.x] = threadIdx.x; }

int main() {
  int* out = 0;
  cudaError_t error = cudaMalloc(&out, 32 * sizeof(int));
  if (error == cudaSuccess) {
    jdbgProof<<<1, 32>>>(out);
    error = cudaGetLastError();
  }
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  if (error != cudaSuccess) fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
  return error != cudaSuccess;
}
