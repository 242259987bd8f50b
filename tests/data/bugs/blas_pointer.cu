#include <cublas_v2.h>
int main() {
  cublasHandle_t blas; cublasCreate(&blas);
  float *a, *c, one = 1;
  cudaMalloc(&a, 512 * 512 * 4); cudaMalloc(&c, 512 * 512 * 4);
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 512, 512, 512, &one, a, 512, a, 512, &one, c, 512);
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 512, 512, 512, &one, a, 512, a + (1L << 34), 512, &one, c, 512);  // LAUNCH
  return cudaDeviceSynchronize() != cudaSuccess;
}
