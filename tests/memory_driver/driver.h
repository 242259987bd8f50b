#ifndef JDBG_TESTS_MEMORY_DRIVER_DRIVER_H_
#define JDBG_TESTS_MEMORY_DRIVER_DRIVER_H_

// A stand-in for the CUDA driver of a 4 GB board, whose memory is the CPU's. It runs two kernels,
// which fault where nothing is mapped. With FAKE_CUDA_OLD set, it can make no holes, and its CPU
// and GPU take turns with managed memory.

#include <cstddef>
#include <cstdint>

using Handle = uintptr_t;

// put(float* data, long index, float value) and get(const float* data, long index).
inline constexpr const char* kPut = "_Z3putPflf";
inline constexpr const char* kGet = "_Z3getPKfl";

// CUDA_MEMCPY2D and CUDA_MEMCPY3D, with a word for each field.
constexpr size_t kOnHost = 1, kOnDevice = 2, kUnified = 4;
struct Rows {
  struct {
    size_t x, y, memory, host, device, array, pitch;
  } from, to;
  size_t width, height;
};
struct Slices {
  struct {
    size_t x, y, z, level, memory, host, device, array, reserved, pitch, rows;
  } from, to;
  size_t width, height, depth;
};

// CUDA_MEMCPY3D_BATCH_OP, CUDA_MEMSET_NODE_PARAMS and two kinds of CUgraphNodeParams.
struct BatchedSlices {
  struct {
    size_t kind, memory, row_length, rows;
    int location[2];
  } from, to;
  size_t width, height, depth;
  unsigned order, flags;
};
struct SetNode {
  size_t to, pitch;
  unsigned value, element_bytes;
  size_t width, height;
};
struct AnySetNode {
  int kind = 2, reserved[3];
  SetNode set;
};
struct AnyCopyNode {
  int kind = 1, reserved[3], flags[2];
  Handle context;
  Slices copy;
};

extern "C" {
int cuModuleGetFunction(Handle* function, Handle module, const char* name);
int cuLaunchKernel(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   Handle stream, void** parameters, void** extra);
int cuMemAlloc_v2(Handle* address, size_t bytes);
int cuMemAllocAsync(Handle* address, size_t bytes, Handle stream);
int cuMemAllocManaged(Handle* address, size_t bytes, unsigned flags);
int cuMemAllocPitch_v2(Handle* address, size_t* pitch, size_t width, size_t height,
                       unsigned element);
int cuMemHostAlloc(Handle* address, size_t bytes, unsigned flags);
int cuMemFree_v2(Handle address);
int cuMemFreeAsync(Handle address, Handle stream);
int cuMemFreeHost(Handle address);
int cuMemcpyHtoD_v2(Handle to, const void* from, size_t bytes);
int cuMemcpyDtoH_v2(void* to, Handle from, size_t bytes);
int cuMemsetD8_v2(Handle to, unsigned char value, size_t bytes);
int cuMemsetD32_v2(Handle to, unsigned value, size_t count);
int cuMemsetD2D16_v2(Handle to, size_t pitch, unsigned short value, size_t width, size_t height);
int cuMemcpy2D_v2(const Rows* copy);
int cuMemcpy3DAsync_v2(const Slices* copy, Handle stream);
int cuMemcpyPeer(Handle to, Handle, Handle from, Handle, size_t bytes);
int cuMemcpyDtoA_v2(Handle array, size_t offset, Handle from, size_t bytes);
int cuMemcpyAtoD_v2(Handle to, Handle array, size_t offset, size_t bytes);
int cuMemcpyBatchAsync_v2(const Handle* to, const Handle* from, const size_t* bytes, size_t count);
int cuMemcpy3DBatchAsync_v2(size_t count, const BatchedSlices* copies);
int cuGraphAddMemcpyNode(Handle* node, Handle graph, Handle* after, size_t count,
                         const Slices* copy);
int cuGraphExecMemsetNodeSetParams(Handle executable, Handle node, const SetNode* set);
int cuGraphAddNode_v2(Handle* node, Handle graph, Handle* after, void* edges, size_t count,
                      const AnyCopyNode* copy);
int cuGraphNodeSetParams(Handle node, const AnySetNode* set);
int cuPointerGetAttribute(void* value, int attribute, Handle address);
int cuPointerGetAttributes(unsigned count, const int* attributes, void** values, Handle address);
int cuCtxSynchronize();
int cuDevicePrimaryCtxReset_v2(int device);

// Of the board's memory.
size_t BytesInUse();
}

#endif  // JDBG_TESTS_MEMORY_DRIVER_DRIVER_H_
