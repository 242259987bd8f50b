#include "driver.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <map>

namespace {

constexpr int kInvalidValue = 1;
constexpr int kOutOfMemory = 2;
constexpr int kNotReady = 600;
constexpr int kIllegalAddress = 700;
constexpr size_t kTotalBytes = 0xffff'f000;
constexpr size_t kPageBytes = 2 << 20;
constexpr Handle kContext = 7;

size_t in_use = 0;
int fault = 0;
bool is_active = true;
uint64_t* trace_control = nullptr;
// Events up to this one have happened. As on a busy GPU, none does until it is waited for.
Handle last_event = 0;
Handle finished_event = 0;

std::map<Handle, size_t>& Sizes() {
  static auto& sizes = *new std::map<Handle, size_t>;
  return sizes;
}

void* At(Handle address) { return reinterpret_cast<void*>(address); }  // NOLINT

int Map(Handle address, size_t bytes, int access, Handle* mapped = nullptr) {
  void* const memory =
      mmap(At(address), bytes, access,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address == 0 ? 0 : MAP_FIXED), -1, 0);
  if (mapped != nullptr) *mapped = reinterpret_cast<Handle>(memory);
  return memory == MAP_FAILED ? kOutOfMemory : 0;
}

bool IsMapped(const void* address) {
  int ends[2];
  if (pipe(ends) != 0) abort();
  const bool is_readable = write(ends[1], address, 1) == 1;
  close(ends[0]);
  close(ends[1]);
  return is_readable;
}

// What a probe of `index` and `value` does in each thread. See client/lib/probes/prelude.cuh.
void SaveSamples(unsigned blocks, unsigned threads, long index, float value) {
  static uint64_t grid = 0;
  uint64_t* const control = trace_control;
  ++grid;
  for (unsigned i = blocks * threads; control != nullptr && i-- > 0;) {
    if (control[0]++ >= control[1]) continue;
    uint64_t* const row = static_cast<uint64_t*>(At(control[3])) + (control[0] - 1) * control[2];
    row[1] = i / threads;
    row[2] = grid;
    row[3] = index;
    memcpy(&row[4], &value, sizeof value);
    __atomic_store_n(row, i % threads | uint64_t{031} << 32 | uint64_t{1} << 56, __ATOMIC_RELEASE);
  }
}

template <typename Value>
int Give(Value* place, Value value) {
  *place = value;
  return 0;
}

}  // namespace

extern "C" {

size_t BytesInUse() { return in_use; }

int cuModuleGetFunction(Handle* function, Handle /*module*/, const char* name) {
  return Give<Handle>(function, strcmp(name, kPut) == 0 ? 1 : strcmp(name, kGet) == 0 ? 2 : 0);
}

int cuLaunchKernel(Handle function, unsigned grid_x, unsigned, unsigned, unsigned block_x, unsigned,
                   unsigned, unsigned, Handle, void** parameters, void**) {
  if (function == 0) return 0;
  if (function == 1)
    SaveSamples(grid_x, block_x, *static_cast<long*>(parameters[1]),
                *static_cast<float*>(parameters[2]));
  float* const element = *static_cast<float**>(parameters[0]) + *static_cast<long*>(parameters[1]);
  is_active = true;
  if (!IsMapped(element)) fault = kIllegalAddress;
  if (fault == 0 && function == 1) *element = *static_cast<float*>(parameters[2]);
  return 0;
}

// As in the real one, what is around an allocation stays mapped, and so does one that is freed.
int cuMemAlloc_v2(Handle* address, size_t bytes) {
  constexpr size_t kAround = 4096;
  if (bytes == 0) return kInvalidValue;
  if (bytes > kTotalBytes - in_use ||
      Map(0, bytes + 2 * kAround, PROT_READ | PROT_WRITE, address) != 0)
    return kOutOfMemory;
  in_use += Sizes()[*address += kAround] = bytes;
  return 0;
}

int cuMemAllocAsync(Handle* address, size_t bytes, Handle) { return cuMemAlloc_v2(address, bytes); }
int cuMemAllocManaged(Handle* address, size_t bytes, unsigned) {
  return cuMemAlloc_v2(address, bytes);
}
int cuMemHostAlloc(Handle* address, size_t bytes, unsigned) {
  return cuMemAlloc_v2(address, bytes);
}

int cuMemAllocPitch_v2(Handle* address, size_t* pitch, size_t width, size_t height, unsigned) {
  *pitch = (width + 511) / 512 * 512;
  return cuMemAlloc_v2(address, *pitch * height);
}

int cuMemFree_v2(Handle address) {
  const auto freed = Sizes().extract(address);
  if (freed.empty()) return kInvalidValue;
  in_use -= freed.mapped();
  return fault;
}

int cuMemFreeAsync(Handle address, Handle) { return cuMemFree_v2(address); }
int cuMemFreeHost(Handle address) { return cuMemFree_v2(address); }

int cuMemcpyHtoD_v2(Handle to, const void* from, size_t bytes) {
  memcpy(At(to), from, bytes);
  return fault;
}

int cuMemcpyDtoH_v2(void* to, Handle from, size_t bytes) {
  memcpy(to, At(from), bytes);
  return fault;
}

int cuMemsetD8_v2(Handle to, unsigned char value, size_t bytes) {
  memset(At(to), value, bytes);
  return fault;
}

// Tests need only the answers of these.
int cuMemsetD32_v2(Handle, unsigned, size_t) { return fault; }
int cuMemsetD2D16_v2(Handle, size_t, unsigned short, size_t, size_t) { return fault; }
int cuMemcpy2D_v2(const Rows*) { return fault; }
int cuMemcpy3DAsync_v2(const Slices*, Handle) { return fault; }
int cuMemcpyPeer(Handle, Handle, Handle, Handle, size_t) { return fault; }
int cuMemcpyDtoA_v2(Handle, size_t, Handle, size_t) { return fault; }
int cuMemcpyAtoD_v2(Handle, Handle, size_t, size_t) { return fault; }
int cuMemcpyBatchAsync_v2(const Handle*, const Handle*, const size_t*, size_t) { return fault; }
int cuMemcpy3DBatchAsync_v2(size_t, const BatchedSlices*) { return fault; }
int cuGraphAddMemcpyNode(Handle*, Handle, Handle*, size_t, const Slices*) { return fault; }
int cuGraphExecMemsetNodeSetParams(Handle, Handle, const SetNode*) { return fault; }
int cuGraphAddNode_v2(Handle*, Handle, Handle*, void*, size_t, const AnyCopyNode*) { return fault; }
int cuGraphNodeSetParams(Handle, const AnySetNode*) { return fault; }
int cuPointerGetAttribute(void*, int, Handle) { return 0; }
int cuPointerGetAttributes(unsigned, const int*, void**, Handle) { return 0; }

int cuCtxSynchronize() {
  finished_event = last_event;
  return fault;
}

int cuDevicePrimaryCtxReset_v2(int) {
  while (!Sizes().empty()) cuMemFree_v2(Sizes().begin()->first);
  is_active = false;
  return 0;
}

// Only the recorder calls the rest.

int cuCtxGetCurrent(Handle* context) { return Give(context, kContext); }
int cuCtxGetDevice(int* device) { return Give(device, 0); }
int cuDeviceGetCount(int* count) { return Give(count, 1); }
int cuDeviceTotalMem_v2(size_t* bytes, int) { return Give(bytes, kTotalBytes); }
int cuDevicePrimaryCtxRetain(Handle* context, int) { return Give(context, kContext); }
int cuDevicePrimaryCtxGetState(int, unsigned*, int* state) { return Give<int>(state, is_active); }

int cuDeviceGetAttribute(int* value, int, int) {
  return Give(value, getenv("FAKE_CUDA_OLD") == nullptr ? 1 : 0);
}

int cuStreamCreate(Handle* stream, unsigned) {
  is_active = true;
  return Give<Handle>(stream, 9);
}

int cuStreamSynchronize(Handle) { return fault; }
int cuEventCreate(Handle* event, unsigned) { return Give(event, ++last_event); }
int cuEventRecord(Handle, Handle) { return 0; }
int cuEventQuery(Handle event) { return event <= finished_event ? 0 : kNotReady; }
int cuEventSynchronize(Handle event) { return Give(&finished_event, event); }

int cuMemcpyHtoDAsync_v2(Handle to, const void* from, size_t bytes, Handle) {
  memcpy(At(to), from, bytes);
  return fault;
}

int cuMemcpyDtoHAsync_v2(void* to, Handle from, size_t bytes, Handle) {
  memcpy(to, At(from), bytes);
  return fault;
}

// Every array has two channels of floats.
int cuArray3DGetDescriptor_v2(size_t* shape, Handle) {
  const unsigned format_and_channels[] = {0x20, 2};
  memcpy(shape + 3, format_and_channels, sizeof format_and_channels);
  return 0;
}

// With memcheck's padding.
int cuMemGetAddressRange_v2(Handle* start, size_t* bytes, Handle address) {
  const auto& [first, size] = *std::prev(Sizes().upper_bound(address));
  *start = first;
  return Give(bytes, size + 32768);
}

int cuFuncGetModule(Handle* module, Handle function) { return Give(module, function); }

int cuModuleGetGlobal_v2(Handle* address, size_t*, Handle, const char*) {
  return Give(address, reinterpret_cast<Handle>(&trace_control));
}

int cuMemHostGetDevicePointer_v2(Handle* on_gpu, Handle on_cpu, unsigned) {
  return Give(on_gpu, on_cpu);
}
int cuMemHostRegister_v2(Handle, size_t, unsigned) { return 0; }
int cuMemGetAllocationGranularity(size_t* page, const void*, int) { return Give(page, kPageBytes); }

int cuMemAddressReserve(Handle* address, size_t bytes, size_t, Handle, uint64_t) {
  return Map(0, bytes, PROT_NONE, address);
}

int cuMemAddressFree(Handle address, size_t bytes) { return munmap(At(address), bytes); }

int cuMemCreate(uint64_t*, size_t bytes, const void*, uint64_t) {
  return bytes > kTotalBytes - in_use ? kOutOfMemory : 0;
}

int cuMemMap(Handle, size_t bytes, size_t, uint64_t, uint64_t) {
  in_use += bytes;
  return 0;
}

int cuMemSetAccess(Handle address, size_t bytes, const void*, size_t) {
  return Map(address, bytes, PROT_READ | PROT_WRITE);
}

int cuMemUnmap(Handle address, size_t bytes) {
  in_use -= bytes;
  return Map(address, bytes, PROT_NONE);
}

}  // extern "C"
