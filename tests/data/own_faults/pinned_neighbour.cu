// The first threads use pinned host memory. That is valid, so none of those may be blamed.
__global__ void publish(int* pinned, int* out, long stray) {
  int* slot = threadIdx.x < 8 ? pinned + threadIdx.x : out + (threadIdx.x == 27 ? stray : 0);
  *slot = 1;  // FAULT
  __threadfence();
}

int main() {
  int *pinned, *out;
  cudaMallocHost(&pinned, 1024);
  cudaMalloc(&out, 1024);
  publish<<<1, 32>>>(pinned, out, 1L << 36);
  return cudaDeviceSynchronize() != cudaSuccess;
}
