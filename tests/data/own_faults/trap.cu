__device__ __noinline__ void require(bool condition) {
  if (!condition) __trap();  // FAULT
}

__global__ void validate(int bad) { require(blockIdx.x != 1 || threadIdx.x != bad); }

int main() {
  validate<<<2, 64>>>(37);
  return cudaDeviceSynchronize() != cudaSuccess;
}
