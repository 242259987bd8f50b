// Thrust, cuBLAS, a graph, threads, and a launch that is refused and tried again with fewer threads.
#include <cublas_v2.h>
#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <cstdio>
#include <thread>
__global__ void add(float* data, float step) { atomicAdd(data + threadIdx.x % 32, step); }
int main() {
  thrust::device_vector<float> values(4096);
  thrust::sequence(values.begin(), values.end());
  thrust::sort(values.begin(), values.end(), thrust::greater<float>());
  float* data = values.data().get();
  for (int threads = 2048; add<<<1, threads>>>(data, 1), cudaGetLastError() != cudaSuccess;) threads /= 2;
  cudaDeviceSynchronize();
  auto work = [&] {
    cudaStream_t s; cudaGraph_t graph; cudaGraphExec_t step;
    cudaStreamCreate(&s); cudaStreamBeginCapture(s, cudaStreamCaptureModeThreadLocal);
    add<<<1, 32, 0, s>>>(data, 2);
    cudaStreamEndCapture(s, &graph); cudaGraphInstantiate(&step, graph);
    for (int i = 0; i < 100; ++i) cudaGraphLaunch(step, s);
    cudaStreamSynchronize(s);
  };
  std::thread first(work), second(work);
  first.join(); second.join();
  cublasHandle_t blas; cublasCreate(&blas);
  float sum = 0;
  cublasSasum(blas, 4096, data, 1, &sum);
  printf("%.0f, %s\n", sum, cudaGetErrorString(cudaDeviceSynchronize()));
}
