// 2D and 3D copies. The argument says which goes a row too far, and any other word is healthy.
#include <cstdio>
#include <string>
#include <vector>
__global__ void touch(float* data) { data[0] = 1; }
int main(int, char** words) {
  const std::string bug = words[1];
  const auto rows = [&](const char* word) -> size_t { return bug == word ? 41 : 40; };
  std::vector<char> host(8192);
  char *data, *large; cudaMalloc(&data, 3990); cudaMalloc(&large, 8192); cudaMemset(large, 0, 8192);
  cudaMemset(data, 0, 3990);
  int errors = cudaMemset2D(data, 100, 0, 90, rows("memset"));  // memset
  errors += cudaMemset2DAsync(data, 100, 0, 90, rows("clear"));  // clear
  errors += cudaMemcpy2D(data, 100, host.data(), 90, 90, rows("upload"), cudaMemcpyHostToDevice);  // upload
  errors += cudaMemcpy2D(host.data(), 90, data, 100, 90, rows("download"), cudaMemcpyDeviceToHost);  // download
  errors += cudaMemcpy2DAsync(large, 128, data, 100, 90, rows("async"), cudaMemcpyDefault);  // async
  cudaMemcpy3DParms box = {};
  box.srcPtr = make_cudaPitchedPtr(data, 100, 90, 4); box.srcPos = make_cudaPos(10, 1, 2);
  box.dstPtr = make_cudaPitchedPtr(host.data(), 100, 90, 4); box.kind = cudaMemcpyDeviceToHost;
  box.extent = make_cudaExtent(80, 3, rows("box") - 32);
  errors += cudaMemcpy3D(&box);  // box
  cudaArray_t array; const cudaChannelFormatDesc format = cudaCreateChannelDesc<char>();
  cudaMallocArray(&array, &format, 128, 64);
  errors += cudaMemcpy2DToArray(array, 0, 0, data, 100, 90, rows("array"), cudaMemcpyDeviceToDevice);  // array
  touch<<<1, 1>>>((float*)data);
  printf("%d errors\n", errors + cudaDeviceSynchronize());
}
