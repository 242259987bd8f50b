// Only some threads store. The others' address registers hold whatever they held before.
__global__ void pick(int** slots, int* out, int rounds) {
  int sum = 0;
  if (threadIdx.x % 8 == 6) {
    for (int i = 0; i < rounds; ++i) sum += out[i];
    *slots[threadIdx.x / 8] = sum;  // FAULT
  }
  __syncwarp();
  __threadfence();
  out[threadIdx.x] = sum;
}

int main() {
  int* out;
  cudaMalloc(&out, 1024);
  int* slots[4] = {out + 64, out + 65, out + (1L << 36), out + 67};
  int** table;
  cudaMalloc(&table, sizeof slots);
  cudaMemcpy(table, slots, sizeof slots, cudaMemcpyHostToDevice);
  pick<<<1, 32>>>(table, out, 3);
  return cudaDeviceSynchronize() != cudaSuccess;
}
