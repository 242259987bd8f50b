__global__ void fill(char* volume) {
  int cell = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  bool is_odd = blockIdx.z == 1 && threadIdx.x == 3 && threadIdx.y == 1 && threadIdx.z == 2;
  *reinterpret_cast<double*>(volume + cell * 8 + (is_odd ? 4 : 0)) = 1.0;  // FAULT
  __threadfence();
}

int main() {
  char* volume;
  cudaMalloc(&volume, 4096);
  fill<<<dim3(1, 1, 2), dim3(4, 4, 4)>>>(volume);
  return cudaDeviceSynchronize() != cudaSuccess;
}
