// A stand-in for the CUDA runtime, since the real one accepts no other driver than NVIDIA's. With
// it, what nvcc has built runs on the stand-in driver. It finds that driver's functions as
// CUDA 11.3 and later do, or with FAKE_CUDA_10 set, as earlier ones do.

#include <dlfcn.h>
#include <stdlib.h>

#include "driver.h"

namespace {

struct Size {
  unsigned x, y, z;
};

struct Configuration {
  Size grid;
  Size block;
  size_t shared_bytes;
  Handle stream;
} configuration;

struct Kernel {
  const void* stub;
  const char* name;
} kernels[64];
int kernel_count = 0;
int last_error = 0;

void* FindFunction(const char* name, const char* symbol) {
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (getenv("FAKE_CUDA_10") != nullptr) return dlsym(driver, symbol);
  using LookUp = decltype(&cuGetProcAddress_v2);
  void* found = dlsym(driver, "cuGetProcAddress_v2");
  reinterpret_cast<LookUp>(found)("cuGetProcAddress", &found, 12000, 0, nullptr);
  reinterpret_cast<LookUp>(found)(name, &found, 12000, 0, nullptr);
  return found;
}

#define DRIVER(name, suffix) \
  reinterpret_cast<decltype(&name##suffix)>(FindFunction(#name, #name #suffix))

}  // namespace

extern "C" {

void* __cudaRegisterFatBinary(void* code) { return code; }
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaInitModule() {}

void __cudaRegisterFunction(void* /*code*/, const void* stub, const char* name) {
  kernels[kernel_count++] = {stub, name};
}

int __cudaGetKernel(const void** kernel, const void* stub) {
  *kernel = stub;
  return 0;
}

int __cudaPushCallConfiguration(Size grid, Size block, size_t shared_bytes, Handle stream) {
  configuration = {grid, block, shared_bytes, stream};
  return 0;
}

int __cudaPopCallConfiguration(Size* grid, Size* block, size_t* shared_bytes, Handle* stream) {
  *grid = configuration.grid;
  *block = configuration.block;
  *shared_bytes = configuration.shared_bytes;
  *stream = configuration.stream;
  return 0;
}

int cudaLaunchKernel(const void* stub, Size grid, Size block, void** parameters,
                     size_t shared_bytes, Handle stream) {
  Handle function = 0;
  for (const Kernel& kernel : kernels) {
    if (kernel.stub == stub) DRIVER(cuModuleGetFunction, )(&function, 0, kernel.name);
  }
  return last_error = DRIVER(cuLaunchKernel, )(function, grid.x, grid.y, grid.z, block.x, block.y,
                                               block.z, shared_bytes, stream, parameters, nullptr);
}

[[gnu::alias("cudaLaunchKernel")]] decltype(cudaLaunchKernel) __cudaLaunchKernel;

int cudaMalloc(Handle* address, size_t bytes) { return DRIVER(cuMemAlloc, _v2)(address, bytes); }
int cudaFree(Handle address) { return DRIVER(cuMemFree, _v2)(address); }
int cudaGetLastError() { return last_error; }
int cudaMemset() { return 0; }
int cudaMemcpy() { return 0; }
int cudaDeviceSynchronize() { return DRIVER(cuCtxSynchronize, )(); }
int cudaStreamSynchronize(Handle stream) { return DRIVER(cuStreamSynchronize, )(stream); }

int cudaStreamCreate(Handle* stream) {
  *stream = reinterpret_cast<Handle>(stream);
  return 0;
}

int cudaStreamBeginCapture(Handle stream, int mode) {
  return DRIVER(cuStreamBeginCapture, _v2)(stream, mode);
}
int cudaStreamEndCapture(Handle stream, Handle* graph) {
  return DRIVER(cuStreamEndCapture, )(stream, graph);
}
int cudaGraphInstantiate(Handle* executable, Handle graph) {
  return DRIVER(cuGraphInstantiateWithFlags, )(executable, graph, 0);
}
int cudaGraphDestroy(Handle graph) { return DRIVER(cuGraphDestroy, )(graph); }
int cudaGraphLaunch(Handle executable, Handle stream) {
  return DRIVER(cuGraphLaunch, )(executable, stream);
}

}  // extern "C"
