// One store of one round is astray, and the loop runs on past it.
__global__ void sweep(int* out, int rounds, long stray) {
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    out[round == 2 && threadIdx.x == 21 ? stray : round % 4 * 32 + threadIdx.x] = round;  // FAULT
  }
}

int main() {
  int* out;
  cudaMalloc(&out, 1024);
  sweep<<<1, 32>>>(out, 100000, 1L << 36);
  return cudaDeviceSynchronize() != cudaSuccess;
}
