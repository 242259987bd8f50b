#ifndef JDBG_RECORDER_PRELOAD_DRIVER_CALLS_H_
#define JDBG_RECORDER_PRELOAD_DRIVER_CALLS_H_

// The calls that the recorder itself makes. No hook sees them. One that the driver lacks fails.

#include <atomic>
#include <cstddef>

#include "recorder/preload/driver.h"

namespace jdbg::recorder::driver {

template <typename... Arguments>
class Function {
 public:
  explicit constexpr Function(const char* symbol) : symbol_(symbol) {}

  bool exists() {
    if (found_ == nullptr) found_ = FindInDriver(symbol_);
    return found_ != nullptr;
  }

  Result operator()(Arguments... arguments) {
    return exists() ? reinterpret_cast<Result (*)(Arguments...)>(found_.load())(arguments...)
                    : kNotFound;
  }

 private:
  const char* const symbol_;
  std::atomic<void*> found_ = nullptr;
};

// CUDA_ARRAY3D_DESCRIPTOR.
struct ArrayShape {
  size_t width, height, depth;
  uint32_t format, channels, flags;
};

// CUmemAllocationProp, for a device's own memory.
struct MemoryProperties {
  int pinned_type = 1;
  int handle_types = 0;
  int device_location = 1;
  int device;
  void* windows_data = nullptr;
  uint64_t flags = 0;
};

// CUmemAccessDesc.
struct MemoryAccess {
  int device_location = 1;
  int device;
  int read_and_write = 3;
};

inline constexpr uint32_t kNonBlocking = 1;
inline constexpr uint32_t kNoTiming = 2;
inline constexpr uint32_t kPortable = 1;
inline constexpr uint32_t kDeviceMap = 2;
inline constexpr uint32_t kWriteCombined = 4;

inline constinit Function<int*> count_devices("cuDeviceGetCount");
inline constinit Function<int*, int, int> get_attribute("cuDeviceGetAttribute");
inline constinit Function<size_t*, int> get_total_memory("cuDeviceTotalMem_v2");
inline constinit Function<int, uint32_t*, int*> get_primary_state("cuDevicePrimaryCtxGetState");
inline constinit Function<Handle*, int> retain_primary("cuDevicePrimaryCtxRetain");
inline constinit Function<int> release_primary("cuDevicePrimaryCtxRelease");

inline constinit Function<Handle*> get_context("cuCtxGetCurrent");
inline constinit Function<int*> get_device("cuCtxGetDevice");
inline constinit Function<Handle> push_context("cuCtxPushCurrent_v2");
inline constinit Function<Handle*> pop_context("cuCtxPopCurrent_v2");
inline constinit Function<> wait_for_context("cuCtxSynchronize");

inline constinit Function<Handle*, uint32_t> create_stream("cuStreamCreate");
inline constinit Function<Handle> wait_for_stream("cuStreamSynchronize");
inline constinit Function<Handle, Handle, uint32_t> queue_wait("cuStreamWaitEvent");
inline constinit Function<Handle, int*, uint64_t*> get_capture("cuStreamGetCaptureInfo");
inline constinit Function<int*> exchange_capture_mode("cuThreadExchangeStreamCaptureMode");

inline constinit Function<Handle*, uint32_t> create_event("cuEventCreate");
inline constinit Function<Handle, Handle> record_event("cuEventRecord");
inline constinit Function<Handle> query_event("cuEventQuery");
inline constinit Function<Handle> wait_for_event("cuEventSynchronize");
inline constinit Function<Handle> destroy_event("cuEventDestroy_v2");

inline constinit Function<Handle*, size_t> allocate("cuMemAlloc_v2");
inline constinit Function<Handle*, size_t, uint32_t> allocate_managed("cuMemAllocManaged");
inline constinit Function<Handle*, size_t, uint32_t> allocate_pinned("cuMemHostAlloc");
inline constinit Function<Handle*, size_t*, Handle> get_range("cuMemGetAddressRange_v2");
inline constinit Function<ArrayShape*, Handle> get_array_shape("cuArray3DGetDescriptor_v2");
inline constinit Function<Handle> free_device("cuMemFree_v2");
inline constinit Function<Handle> free_pinned("cuMemFreeHost");
inline constinit Function<Handle, size_t, uint32_t> pin("cuMemHostRegister_v2");
inline constinit Function<Handle> unpin("cuMemHostUnregister");
inline constinit Function<Handle*, Handle, uint32_t> get_device_address(
    "cuMemHostGetDevicePointer_v2");
inline constinit Function<Handle, const void*, size_t, Handle> copy_to_device(
    "cuMemcpyHtoDAsync_v2");
inline constinit Function<void*, Handle, size_t, Handle> copy_to_host("cuMemcpyDtoHAsync_v2");

inline constinit Function<size_t*, const MemoryProperties*, int> get_page_size(
    "cuMemGetAllocationGranularity");
inline constinit Function<Handle*, size_t, size_t, Handle, uint64_t> reserve_addresses(
    "cuMemAddressReserve");
inline constinit Function<Handle, size_t> free_addresses("cuMemAddressFree");
inline constinit Function<uint64_t*, size_t, const MemoryProperties*, uint64_t> create_memory(
    "cuMemCreate");
inline constinit Function<uint64_t> release_memory("cuMemRelease");
inline constinit Function<Handle, size_t, size_t, uint64_t, uint64_t> map("cuMemMap");
inline constinit Function<Handle, size_t, const MemoryAccess*, size_t> set_access("cuMemSetAccess");
inline constinit Function<Handle, size_t> unmap("cuMemUnmap");

inline constinit Function<Handle*, const char*> load_module("cuModuleLoadData");
inline constinit Function<Handle*, Handle, const char*> get_function("cuModuleGetFunction");
inline constinit Function<Handle*, Handle> get_function_of_kernel("cuKernelGetFunction");
inline constinit Function<Handle*, Handle> get_module("cuFuncGetModule");
inline constinit Function<Handle*, size_t*, Handle, const char*> get_variable(
    "cuModuleGetGlobal_v2");
inline constinit Function<Handle, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t,
                          uint32_t, Handle, void**, void**>
    launch("cuLaunchKernel");

}  // namespace jdbg::recorder::driver

#endif  // JDBG_RECORDER_PRELOAD_DRIVER_CALLS_H_
