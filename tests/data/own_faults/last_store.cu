// The warp is gone before its fault is noticed.
__global__ void finish(int* out, long stray) {
  out[threadIdx.x == 3 ? stray : threadIdx.x] = 1;  // FAULT
}

int main() {
  int* out;
  cudaMalloc(&out, 1024);
  finish<<<1, 32>>>(out, 1L << 36);
  return cudaDeviceSynchronize() != cudaSuccess;
}
