// `jdbg doctor --report` builds this. Its argument says what goes wrong. Where there is no GPU it
// is built as C++.
#include <cstdio>
#include <cstring>

#ifdef __CUDACC__
__global__ void fill(int* out, long stray, volatile int* endless) {
  while (endless != 0 && *endless == 0) continue;  // hang
  long i = threadIdx.x == 77 ? stray : threadIdx.x;
  out[i] = 1;  // fault
  __threadfence();
}

int launch(const char* mode) {
  int* out = 0;
  cudaMalloc(&out, 100 * sizeof(int));
  cudaMemset(out, 0, 100 * sizeof(int));
  if (strcmp(mode, "refused") == 0) {
    fill<<<1, 96, 1 << 20>>>(out, 77, 0);  // refused
    return 0;
  }
  long stray = strcmp(mode, "fault") == 0   ? 1L << (sizeof(long) == 8 ? 34 : 28)
               : strcmp(mode, "stray") == 0 ? 101
                                            : 77;
  fill<<<1, 96>>>(out, stray, strcmp(mode, "hang") == 0 ? out : 0);  // launch
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  printf("CUDA says: %s\n", cudaGetErrorString(error));
  return error != cudaSuccess;
}
#else
int launch(const char*) { return 0; }
#endif

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  if (strcmp(mode, "crash") == 0) *(volatile int*)0 = 1;  // crash
  return launch(mode);
}
