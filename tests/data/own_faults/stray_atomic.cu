__global__ void count(int* bins, const long* keys, int* seen) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&bins[i == 203 ? 1L << 35 : keys[i]], 1);  // FAULT
  __threadfence();
  seen[i] = 1;
}

int main() {
  int *bins, *seen;
  long* keys;
  cudaMalloc(&bins, 1024);
  cudaMalloc(&seen, 1024);
  cudaMalloc(&keys, 2048);
  cudaMemset(keys, 0, 2048);
  count<<<4, 64>>>(bins, keys, seen);
  return cudaDeviceSynchronize() != cudaSuccess;
}
