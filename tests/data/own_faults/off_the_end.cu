// The last thread reads one element past an allocation that fills its page.
__global__ void difference(const float* in, float* out, int first) {
  int i = first + threadIdx.x;
  float next = in[i + 1];  // FAULT
  out[threadIdx.x] = next - in[i];
}

int main() {
  constexpr int kCount = 8 << 20;
  float *in, *out;
  cudaMalloc(&out, 1024);
  cudaMalloc(&in, kCount * sizeof(float) + (2 << 20));
  difference<<<1, 32>>>(in, out, kCount + (512 << 10) - 32);
  return cudaDeviceSynchronize() != cudaSuccess;
}
