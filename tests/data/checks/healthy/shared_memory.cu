// The kinds of memory that the CPU and the GPU share, as a Jetson's programs use them.
#include <cstdio>
#include <cstdlib>
__global__ void next(float* data) { data[threadIdx.x] += 1; }
int main() {
  cudaStream_t s; cudaStreamCreate(&s);
  float *managed, *mapped, *combined, *seen, *own = (float*)aligned_alloc(4096, 4096);
  cudaMallocManaged(&managed, 999 * 4, cudaMemAttachHost);
  cudaStreamAttachMemAsync(s, managed, 999 * 4, cudaMemAttachSingle); cudaStreamSynchronize(s);
  cudaHostAlloc(&mapped, 999 * 4, cudaHostAllocMapped);
  cudaHostAlloc(&combined, 999 * 4, cudaHostAllocMapped | cudaHostAllocWriteCombined);
  cudaHostRegister(own, 4096, cudaHostRegisterMapped);
  for (float* data : {managed, mapped, combined, own}) {
    for (int i = 0; i < 999; ++i) data[i] = i;
    seen = data;
    if (data != managed) cudaHostGetDevicePointer(&seen, data, 0);
    next<<<1, 999, 0, s>>>(seen); cudaStreamSynchronize(s);
    cudaPointerAttributes facts; cudaPointerGetAttributes(&facts, data);
    printf("%.0f of type %d, ", data[998], facts.type);
  }
  cudaFree(managed); cudaFreeHost(mapped); cudaFreeHost(combined); cudaHostUnregister(own);
  puts(cudaGetErrorString(cudaGetLastError()));
}
