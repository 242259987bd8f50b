// The last stores land in the allocation's padding, so the GPU raises no fault.
__global__ void fill(float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = n;  // FINDING
}
int main() {
  float* out;
  cudaMalloc(&out, 100 * sizeof(float));
  fill<<<2, 64>>>(out, 100);
  cudaDeviceSynchronize();
}
