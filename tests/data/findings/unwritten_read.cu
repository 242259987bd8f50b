__device__ __noinline__ int load(const int* in) {
  return in[threadIdx.x];  // FINDING
}
__global__ void twice(const int* in, int* out) {
  out[threadIdx.x] = 2 * load(in);
}
int main() {
  int *in, *out;
  cudaMalloc(&in, 8 * sizeof(int));
  cudaMalloc(&out, 8 * sizeof(int));
  cudaMemset(in, 0, 5 * sizeof(int));
  twice<<<1, 8>>>(in, out);
  cudaDeviceSynchronize();
}
