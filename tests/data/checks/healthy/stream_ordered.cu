// Threads whose frees come long before their kernels run, and a graph that allocates.
#include <cstdio>
#include <thread>
__global__ void fill(int* data, int count) { for (int i = threadIdx.x; i < count; i += 256) data[i] = 1; }
__global__ void add(const int* data, int count, int* sum) { atomicAdd(sum, data[count - 1]); }
void Queue(cudaStream_t s, int count, int* sum) {
  int* data; cudaMallocAsync(&data, count * 4, s);
  fill<<<1, 256, 0, s>>>(data, count);
  add<<<1, 1, 0, s>>>(data, count, sum);
  cudaFreeAsync(data, s);
}
int main() {
  int *sum, total = 0; cudaMalloc(&sum, 4); cudaMemset(sum, 0, 4); cudaDeviceSynchronize();
  auto work = [&] { for (int i = 1; i <= 1200; ++i) Queue(cudaStreamPerThread, i * 257, sum); cudaStreamSynchronize(cudaStreamPerThread); };
  std::thread first(work), second(work);
  cudaStream_t s; cudaGraph_t graph; cudaGraphExec_t step;
  first.join(); second.join();
  cudaStreamCreate(&s); cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  Queue(s, 1000, sum);
  cudaStreamEndCapture(s, &graph); cudaGraphInstantiate(&step, graph); cudaGraphLaunch(step, s);
  cudaMemcpy(&total, sum, 4, cudaMemcpyDefault);
  printf("%d, %s\n", total, cudaGetErrorString(cudaGetLastError()));
}
