// Built twice: with -DPLUGIN as the library PROGRAM.so, and without as the program that loads it.
#ifdef PLUGIN
namespace plugin {
template <typename Pixel, int kChannels>
__global__ void convert(Pixel* out, long stray) {
  out[threadIdx.x == 50 ? stray : threadIdx.x * kChannels] = Pixel(1);  // FAULT
  __threadfence();
}
}  // namespace plugin

extern "C" int process() {
  float* out;
  cudaMalloc(&out, 4096);
  plugin::convert<float, 3><<<1, 64>>>(out, -(1L << 38));
  return cudaDeviceSynchronize() != cudaSuccess;
}
#else
#include <dlfcn.h>

#include <string>

int main(int, char** argv) {
  void* library = dlopen((argv[0] + std::string(".so")).c_str(), RTLD_NOW);
  return library == nullptr ? 2 : reinterpret_cast<int (*)()>(dlsym(library, "process"))();
}
#endif
