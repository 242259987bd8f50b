__global__ void gather(int* out) {
  unsigned mask = __ballot_sync(~0u, threadIdx.x < 16);
  if (threadIdx.x <= 16) {
    out[threadIdx.x] = 1;
    __syncwarp(mask);  // FINDING
    out[threadIdx.x] += out[0];
  }
}
int main() {
  int* out;
  cudaMalloc(&out, 32 * sizeof(int));
  gather<<<1, 32>>>(out);
  cudaDeviceSynchronize();
}
