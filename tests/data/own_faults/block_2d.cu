__global__ void shade(float** rows) {
  float* row = rows[blockIdx.y * blockDim.y + threadIdx.y];
  row[blockIdx.x * blockDim.x + threadIdx.x] = 1.0f;  // FAULT
  __threadfence();
}

int main() {
  float* rows[16];
  for (float*& row : rows) cudaMalloc(&row, 1024);
  rows[13] = nullptr;
  float** table;
  cudaMalloc(&table, sizeof rows);
  cudaMemcpy(table, rows, sizeof rows, cudaMemcpyHostToDevice);
  shade<<<dim3(1, 2), dim3(8, 8)>>>(table);
  return cudaDeviceSynchronize() != cudaSuccess;
}
