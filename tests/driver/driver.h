#ifndef JDBG_TESTS_DRIVER_DRIVER_H_
#define JDBG_TESTS_DRIVER_DRIVER_H_

// A stand-in for the CUDA driver, which runs nothing. These variables say what "happens":
//
//   FAKE_CUDA_ADDRESS  the first allocation's address
//   FAKE_CUDA_FAULT    the number of the launch that faults
//   FAKE_CUDA_HANG     set, that launch hangs instead
//   FAKE_CUDA_DUMP     a recorded dump, to write as the driver does
//
// It refuses a launch as the real one does.

#include <stddef.h>
#include <stdint.h>

using Handle = uintptr_t;

extern "C" {
int cuGetProcAddress_v2(const char* name, void** function, int version, uint64_t flags,
                        int* status);
int cuModuleGetFunction(Handle* function, Handle module, const char* name);
int cuFuncGetParamInfo(Handle function, size_t index, size_t* offset, size_t* size);
int cuLaunchKernel(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   Handle stream, void** parameters, void** extra);
int cuMemAlloc_v2(Handle* address, size_t bytes);
int cuMemFree_v2(Handle address);
int cuCtxSynchronize();
int cuStreamSynchronize(Handle stream);
int cuStreamBeginCapture_v2(Handle stream, int mode);
int cuStreamGetCaptureInfo(Handle stream, int* status, uint64_t* id);
int cuStreamEndCapture(Handle stream, Handle* graph);
int cuGraphInstantiateWithFlags(Handle* executable, Handle graph, size_t flags);
int cuGraphDestroy(Handle graph);
int cuGraphLaunch(Handle executable, Handle stream);
}

#endif  // JDBG_TESTS_DRIVER_DRIVER_H_
