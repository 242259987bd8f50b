// A pipeline whose 10,000th frame has a slot far outside its ring. With an argument, that frame
// hangs instead. Tests find its lines by their comments.
#include <cstdio>

__global__ void clear(float* frame) { frame[blockIdx.x * 256 + threadIdx.x] = 0; }

__global__ void store(float* ring, const float* frame, long slot, volatile int* waits) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  while (slot > 4 && *waits != 0) continue;  // HANG
  ring[slot * 16384 + i] = frame[i];  // STORE
}

int main(int count, char**) {
  float *ring, *frame;
  int* waits;
  cudaMalloc(&ring, 4 * 16384 * sizeof(float));
  cudaMalloc(&frame, 16384 * sizeof(float));
  cudaMalloc(&waits, sizeof(int));
  cudaMemset(waits, count - 1, sizeof(int));
  for (int number = 1; number <= 20000; ++number) {
    clear<<<64, 256>>>(frame);
    if (number == 10000) std::puts("frame 10000"), std::fflush(stdout);
    store<<<64, 256>>>(ring, frame, number == 10000 ? 1L << 24 : number % 4, waits);  // LAUNCH
    if (const cudaError_t error = cudaDeviceSynchronize(); error != cudaSuccess) {
      std::printf("error %d\n", error);
      return 1;
    }
  }
}
