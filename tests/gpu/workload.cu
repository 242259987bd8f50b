// What sessions.sh debugs, as a program and as a library. Its first argument says what it does.

#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

constexpr int kRows = 48;
constexpr int kColumns = 100;

__global__ void Fill(float* image, size_t pitch) {
  const int row = blockIdx.x;
  const int column = threadIdx.x;
  float value = row * 0.5f + column;
  int weight = row == 5 && column == 77 ? -1 : 3;
  value = weight < 0 ? NAN : value;  // weigh
  value = row == 9 && column == 2 ? INFINITY : value;
  image[row * pitch / sizeof(float) + column] = value;  // store
}

__global__ void Inspect(const float* image, size_t pitch, float* first) {
  __shared__ float corner[2][3];
  for (int i = 0; i < 6; ++i) corner[i / 3][i % 3] = image[i / 3 * pitch / sizeof(float) + i % 3];
  *first = corner[0][0] + image[pitch / sizeof(float)] - 0.5f;  // inspect
}

__global__ void Spin(volatile int* flag) {
  if (threadIdx.x < 32) {
    while (*flag == 0) continue;  // spin
  }
  __syncthreads();  // barrier
}

// Holds too many registers for a block of 1,024 threads.
__global__ void Greedy(float* out) {
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define FORTY(X) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3) EIGHT(X, 4) EIGHT(X, 5)
#define LOAD(n) const double value##n = out[n];
#define ADD(n) +value##n
  FORTY(LOAD)
  out[0] = FORTY(ADD);
}

// Leaves a copy of the image in written.bin.
extern "C" int Draw() {
  float* image = nullptr;
  size_t pitch = 0;
  cudaMallocPitch(&image, &pitch, kColumns * sizeof(float), kRows);
  Fill<<<kRows, kColumns>>>(image, pitch);
  Inspect<<<1, 1>>>(image, pitch, image);
  std::vector<float> copy(kRows * kColumns);
  const size_t row_bytes = kColumns * sizeof(float);
  const cudaError_t error =
      cudaMemcpy2D(copy.data(), row_bytes, image, pitch, row_bytes, kRows, cudaMemcpyDeviceToHost);
  std::FILE* file = std::fopen("written.bin", "w");  // copied
  std::fwrite(copy.data(), sizeof(float), copy.size(), file);
  std::fclose(file);
  std::printf("drawn: %s\n", cudaGetErrorName(error));
  return error;
}

// Until there is a file called release.
int SpinUntilReleased() {
  int* flag = nullptr;
  cudaHostAlloc(&flag, sizeof *flag, cudaHostAllocMapped);
  *flag = 0;
  Spin<<<2, 128>>>(flag);
  cudaStreamQuery(nullptr);
  std::printf("spinning\n");
  while (access("release", F_OK) != 0) usleep(10000);
  *flag = 1;
  const cudaError_t error = cudaDeviceSynchronize();
  std::printf("released: %s\n", cudaGetErrorName(error));
  return error;
}

int main(int argc, char** argv) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "spin") return SpinUntilReleased();
  if (mode == "greedy") {
    float* out = nullptr;
    cudaMalloc(&out, 1024);
    Greedy<<<1, 1024>>>(out);  // refused
    cudaDeviceSynchronize();
    return 0;
  }
  return Draw();
}
