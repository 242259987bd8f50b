__global__ void clear(int* data) { data[threadIdx.x] = 0; }

__global__ void mark(int* data, long stray) {
  data[blockIdx.x == 1 && threadIdx.x == 9 ? stray : threadIdx.x] = 1;  // FAULT
  __threadfence();
}

int main() {
  int* data;
  cudaMalloc(&data, 1024);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  clear<<<1, 32, 0, stream>>>(data);
  mark<<<2, 32, 0, stream>>>(data, 1L << 36);
  clear<<<1, 32, 0, stream>>>(data);
  cudaGraph_t graph;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphExec_t launchable;
  cudaGraphInstantiate(&launchable, graph, 0);
  cudaGraphLaunch(launchable, stream);
  cudaStreamSynchronize(stream);
  // As many programs do, this one ignores the error.
  return 0;
}
