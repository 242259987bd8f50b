__global__ void window(int stray, int* out) {
  volatile int recent[1024];
  for (int i = 0; i < 1024; ++i) recent[i] = i;
  recent[threadIdx.x == 19 ? stray : static_cast<int>(threadIdx.x)] = 7;  // FAULT
  __threadfence();
  out[threadIdx.x] = recent[out[threadIdx.x] & 1023];
}

int main() {
  int* out;
  cudaMalloc(&out, 256);
  window<<<1, 32>>>(-100000, out);
  return cudaDeviceSynchronize() != cudaSuccess;
}
