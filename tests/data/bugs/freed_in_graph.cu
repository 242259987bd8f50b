__global__ void decay(float* out, const float* state, float rate) {
  out[threadIdx.x] = state[threadIdx.x] * rate;  // BUG
  __threadfence();
}
int main() {
  float *state, *out; cudaStream_t s; cudaGraph_t graph; cudaGraphExec_t step;
  cudaStreamCreate(&s); cudaMalloc(&out, 4000);
  cudaMalloc(&state, 64 << 20);  // ALLOCATION
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  decay<<<1, 256, 0, s>>>(out, out, 0.5f);
  decay<<<1, 256, 0, s>>>(out, state + 8, 0.9f);  // CAPTURE
  cudaStreamEndCapture(s, &graph); cudaGraphInstantiate(&step, graph); cudaGraphDestroy(graph);
  cudaGraphLaunch(step, s); cudaStreamSynchronize(s);
  cudaFree(state);  // FREE
  cudaGraphLaunch(step, s);  // LAUNCH
  return cudaDeviceSynchronize() != cudaSuccess;
}
