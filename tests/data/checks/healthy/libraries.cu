// cuRAND, cuFFT and cuBLAS, with sizes that are no multiple of anything.
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <cstdio>
int main() {
  constexpr int N = 254;
  float *a, *b, norm = 0; cufftComplex* spectrum;
  cudaMalloc(&a, N * N * 4); cudaMalloc(&b, N * N * 4); cudaMalloc(&spectrum, N * (N / 2 + 1) * 8);
  curandGenerator_t random; curandCreateGenerator(&random, CURAND_RNG_PSEUDO_DEFAULT);
  curandGenerateUniform(random, a, N * N);
  cublasHandle_t blas; cublasCreate(&blas);
  const float one = 1, zero = 0;
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, N, N, N, &one, a, N, a, N, &zero, b, N);
  cufftHandle plan; cufftPlan2d(&plan, N, N, CUFFT_R2C); cufftExecR2C(plan, b, spectrum);
  cublasScnrm2(blas, N * (N / 2 + 1), spectrum, 1, &norm);
  cufftDestroy(plan); cublasDestroy(blas); curandDestroyGenerator(random);
  printf("%.3g, %s\n", norm, cudaGetErrorString(cudaDeviceSynchronize()));
}
