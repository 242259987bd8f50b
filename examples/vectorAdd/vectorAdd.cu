// Adds two vectors on the GPU. Try it with: jdbg deploy && jdbg debug vectorAdd

#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void vectorAdd(const float* a, const float* b, float* c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    float x = a[i];
    float y = b[i];
    c[i] = x + y;
  }
}

static void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

static float* copyToGpu(const std::vector<float>& values) {
  float* copy = nullptr;
  check(cudaMalloc(&copy, values.size() * sizeof(float)));
  check(cudaMemcpy(copy, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice));
  return copy;
}

int main() {
  const int threads = 512;
  const int n = 8 * threads;
  std::vector<float> a(n), b(n), c(n);
  for (int i = 0; i < n; ++i) {
    a[i] = i;
    b[i] = 2 * i;
  }

  float* sums = copyToGpu(c);
  vectorAdd<<<n / threads, threads>>>(copyToGpu(a), copyToGpu(b), sums, n);
  check(cudaGetLastError());
  check(cudaMemcpy(c.data(), sums, n * sizeof(float), cudaMemcpyDeviceToHost));

  for (int i = 0; i < n; ++i) {
    if (c[i] != a[i] + b[i]) {
      std::printf("c[%d] is %g, not %g\n", i, c[i], a[i] + b[i]);
      return 1;
    }
  }
  std::printf("All %d sums are right; c[353] = %g\n", n, c[353]);
  return 0;
}
