__global__ void reverse(int* out) {
  __shared__ int tile[128];
  tile[threadIdx.x] = threadIdx.x;  // FINDING
  out[threadIdx.x] = tile[127 - threadIdx.x];
}
int main() {
  int* out;
  cudaMalloc(&out, 128 * sizeof(int));
  for (int i = 0; i < 3; ++i) reverse<<<2, 128>>>(out);
  cudaDeviceSynchronize();
}
