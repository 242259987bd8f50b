// What padding and leftover bytes could hide. The argument says which bug, and any other word is healthy.
#include <cstdio>
#include <string>
#include <vector>
struct Labels { int* ids; };
__global__ void score(float* scores, Labels labels) { scores[threadIdx.x] = 1; labels.ids[threadIdx.x] = -1; }
template <typename T> __global__ void root(T* out, T of) { out[7] = sqrt(of); }
int main(int, char** words) {
  const std::string bug = words[1];
  const auto length = [&](const char* word) { return bug == word ? 4096 : 4000; };
  std::vector<char> host(4096);
  char *data, *large; cudaMalloc(&data, 4000); cudaMalloc(&large, 8192); cudaMemset(large, 0, 8192);
  int errors = cudaMemset(data, 0, length("memset"));  // memset
  errors += cudaMemcpy(data, host.data(), length("upload"), cudaMemcpyHostToDevice);  // upload
  errors += cudaMemcpy(host.data(), data, length("download"), cudaMemcpyDeviceToHost);  // download
  errors += cudaMemcpy(large, data, length("device"), cudaMemcpyDeviceToDevice);  // device
  errors += cudaMemcpyAsync(host.data(), data, length("async"), cudaMemcpyDefault);  // async
  score<<<1, 32>>>((float*)data, {(int*)data + 32});
  cudaMemset(large, 0xff, 8192);
  root<<<1, 1>>>((float*)large, bug == "float" ? -1.F : 1.F);  // float
  root<<<1, 1>>>((double*)large + 64, bug == "double" ? -1. : 1.);  // double
  printf("%d errors\n", errors + cudaDeviceSynchronize());
}
