// A program finds a function of the driver in one of three ways: by dlsym, by cuGetProcAddress, or
// as a symbol that it is linked to. Each gives it a wrapper that calls a hook.

#include <dlfcn.h>

#include <cstring>
#include <string_view>
#include <utility>

#include "recorder/preload/copy_hooks.h"
#include "recorder/preload/driver_hooks.h"
#include "recorder/preload/host_process.h"
#include "recorder/preload/memory_hooks.h"

namespace jdbg::recorder {
namespace {

constexpr const char* kDriverName = "libcuda.so.1";
// A later CUDA may change what a name means.
constexpr int kLastKnownVersion = 13'999;

// Another tool's wrapper may lead back here, and so may the driver itself.
constinit thread_local bool is_in_hook = false;

// A wrapper has no room for the function that it wraps, so there are a few, each with its own.
template <auto kHook, size_t kCount>
class Wrappers;

template <typename... Arguments, Result (*kHook)(const Real&, Arguments...), size_t kCount>
class Wrappers<kHook, kCount> {
 public:
  // Returns `real` itself if none is left.
  static void* Wrap(void* real, bool is_per_thread) {
    constexpr auto kAll = []<size_t... kSlots>(std::index_sequence<kSlots...>) {
      return std::array{&Call<kSlots>...};
    }
    (std::make_index_sequence<kCount>());
    for (size_t slot = is_per_thread ? 1 : 0; slot < kCount; slot += 2) {
      void* held = nullptr;
      if (reals_[slot].compare_exchange_strong(held, real) || held == real)
        return reinterpret_cast<void*>(kAll[slot]);
    }
    return real;
  }

 private:
  template <size_t kSlot>
  static Result Call(Arguments... arguments) {
    return Run(kSlot, arguments...);
  }

  [[gnu::noinline]] static Result Run(size_t slot, Arguments... arguments) {
    Recording* const recording = is_in_hook ? nullptr : Recording::Get();
    if (recording == nullptr)
      return reinterpret_cast<Result (*)(Arguments...)>(reals_[slot].load())(arguments...);
    const KeepErrno keep;
    is_in_hook = true;
    const Result result =
        kHook({reals_[slot], slot % 2 == 1, *recording, Checks::Get(*recording)}, arguments...);
    is_in_hook = false;
    // The driver may free the samples' memory with the broken context, unseen by any hook.
    if (Checks* const checks = Checks::Get(*recording);
        IsKernelFault(result) && checks != nullptr && checks->tracer() != nullptr)
      checks->tracer()->Collect(/*is_last=*/true);
    recording->CheckForFault(result);
    return result;
  }

  static inline constinit std::array<std::atomic<void*>, kCount> reals_{};
};

// X(symbol, name for cuGetProcAddress, first version with these arguments, hook). Those of the
// first two lists have a second variant, for programs whose stream zero is the thread's own.
#define JDBG_STREAM_FUNCTIONS(X)                                                      \
  X(cuLaunchKernel, cuLaunchKernel, 4000, OnLaunch)                                   \
  X(cuLaunchCooperativeKernel, cuLaunchCooperativeKernel, 9000, OnCooperativeLaunch)  \
  X(cuLaunchKernelEx, cuLaunchKernelEx, 11060, OnLaunchEx)                            \
  X(cuStreamBeginCapture_v2, cuStreamBeginCapture, 10010, OnBeginCapture)             \
  X(cuStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph, 12030, OnBeginCapture)  \
  X(cuStreamEndCapture, cuStreamEndCapture, 10000, OnEndCapture)                      \
  X(cuGraphInstantiateWithParams, cuGraphInstantiateWithParams, 12000, OnInstantiate) \
  X(cuGraphLaunch, cuGraphLaunch, 10000, OnGraphLaunch)                               \
  X(cuMemAllocAsync, cuMemAllocAsync, 11020, OnAllocateAsync)                         \
  X(cuMemAllocFromPoolAsync, cuMemAllocFromPoolAsync, 11020, OnAllocateFromPool)      \
  X(cuMemFreeAsync, cuMemFreeAsync, 11020, OnFreeAsync)                               \
  X(cuStreamSynchronize, cuStreamSynchronize, 2000, OnWaitForStream)                  \
  X(cuStreamQuery, cuStreamQuery, 2000, OnWaitForStream)                              \
  X(cuStreamAttachMemAsync, cuStreamAttachMemAsync, 6000, OnAttach)                   \
  X(cuMemcpyAsync, cuMemcpyAsync, 4000, OnCopyAsync)                                  \
  X(cuMemcpyHtoDAsync_v2, cuMemcpyHtoDAsync, 3020, OnCopyAsync)                       \
  X(cuMemcpyDtoDAsync_v2, cuMemcpyDtoDAsync, 3020, OnCopyAsync)                       \
  X(cuMemcpyDtoHAsync_v2, cuMemcpyDtoHAsync, 3020, OnCopyThatMayWait)                 \
  X(cuMemcpy2DAsync_v2, cuMemcpy2DAsync, 3020, OnCopyRowsAsync<Copy2D>)               \
  X(cuMemcpy3DAsync_v2, cuMemcpy3DAsync, 3020, OnCopyRowsAsync<Copy3D>)               \
  X(cuMemcpy3DPeerAsync, cuMemcpy3DPeerAsync, 4000, OnCopyRowsAsync<Copy3D>)          \
  X(cuMemcpyPeerAsync, cuMemcpyPeerAsync, 4000, OnCopyToPeer)                         \
  X(cuMemcpyHtoAAsync_v2, cuMemcpyHtoAAsync, 3020, OnCopyToArray)                     \
  X(cuMemcpyAtoHAsync_v2, cuMemcpyAtoHAsync, 3020, OnCopyFromArray)                   \
  X(cuMemcpyBatchAsync, cuMemcpyBatchAsync, 12080, OnCopyBatch)                       \
  X(cuMemcpyBatchAsync_v2, cuMemcpyBatchAsync, 13000, OnCopyBatch)                    \
  X(cuMemcpy3DBatchAsync, cuMemcpy3DBatchAsync, 12080, OnCopyBatch3D)                 \
  X(cuMemcpy3DBatchAsync_v2, cuMemcpy3DBatchAsync, 13000, OnCopyBatch3D)              \
  X(cuMemsetD8Async, cuMemsetD8Async, 3020, OnSet<1>)                                 \
  X(cuMemsetD16Async, cuMemsetD16Async, 3020, OnSet<2>)                               \
  X(cuMemsetD32Async, cuMemsetD32Async, 3020, OnSet<4>)                               \
  X(cuMemsetD2D8Async, cuMemsetD2D8Async, 3020, OnSetRows<1>)                         \
  X(cuMemsetD2D16Async, cuMemsetD2D16Async, 3020, OnSetRows<2>)                       \
  X(cuMemsetD2D32Async, cuMemsetD2D32Async, 3020, OnSetRows<4>)

#define JDBG_BLOCKING_FUNCTIONS(X)                                         \
  X(cuMemcpy, cuMemcpy, 4000, OnCopyThatMayWait)                           \
  X(cuMemcpyHtoD_v2, cuMemcpyHtoD, 3020, OnCopy)                           \
  X(cuMemcpyDtoD_v2, cuMemcpyDtoD, 3020, OnCopy)                           \
  X(cuMemcpyDtoH_v2, cuMemcpyDtoH, 3020, OnCopyToHost)                     \
  X(cuMemcpy2D_v2, cuMemcpy2D, 3020, OnCopyRows<Copy2D>)                   \
  X(cuMemcpy2DUnaligned_v2, cuMemcpy2DUnaligned, 3020, OnCopyRows<Copy2D>) \
  X(cuMemcpy3D_v2, cuMemcpy3D, 3020, OnCopyRows<Copy3D>)                   \
  X(cuMemcpy3DPeer, cuMemcpy3DPeer, 4000, OnCopyRows<Copy3D>)              \
  X(cuMemcpyPeer, cuMemcpyPeer, 4000, OnCopyToPeer)                        \
  X(cuMemcpyHtoA_v2, cuMemcpyHtoA, 3020, OnCopyToArray)                    \
  X(cuMemcpyDtoA_v2, cuMemcpyDtoA, 3020, OnCopyToArray)                    \
  X(cuMemcpyAtoH_v2, cuMemcpyAtoH, 3020, OnCopyFromArray)                  \
  X(cuMemcpyAtoD_v2, cuMemcpyAtoD, 3020, OnCopyFromArray)                  \
  X(cuMemsetD8_v2, cuMemsetD8, 3020, OnSet<1>)                             \
  X(cuMemsetD16_v2, cuMemsetD16, 3020, OnSet<2>)                           \
  X(cuMemsetD32_v2, cuMemsetD32, 3020, OnSet<4>)                           \
  X(cuMemsetD2D8_v2, cuMemsetD2D8, 3020, OnSetRows<1>)                     \
  X(cuMemsetD2D16_v2, cuMemsetD2D16, 3020, OnSetRows<2>)                   \
  X(cuMemsetD2D32_v2, cuMemsetD2D32, 3020, OnSetRows<4>)

#define JDBG_OTHER_FUNCTIONS(X)                                                                  \
  X(cuGraphAddKernelNode, cuGraphAddKernelNode, 10000, OnAddNode)                                \
  X(cuGraphAddKernelNode_v2, cuGraphAddKernelNode, 12000, OnAddNode)                             \
  X(cuGraphAddMemcpyNode, cuGraphAddMemcpyNode, 10000, OnSetNode<Copy3D, 4>)                     \
  X(cuGraphMemcpyNodeSetParams, cuGraphMemcpyNodeSetParams, 10000, OnSetNode<Copy3D, 1>)         \
  X(cuGraphExecMemcpyNodeSetParams, cuGraphExecMemcpyNodeSetParams, 10020, OnSetNode<Copy3D, 2>) \
  X(cuGraphAddMemsetNode, cuGraphAddMemsetNode, 10000, OnSetNode<Set2D, 4>)                      \
  X(cuGraphMemsetNodeSetParams, cuGraphMemsetNodeSetParams, 10000, OnSetNode<Set2D, 1>)          \
  X(cuGraphExecMemsetNodeSetParams, cuGraphExecMemsetNodeSetParams, 10020, OnSetNode<Set2D, 2>)  \
  X(cuGraphAddNode, cuGraphAddNode, 12020, OnSetNode<AnyNode, 4>)                                \
  X(cuGraphAddNode_v2, cuGraphAddNode, 12030, OnSetNode<AnyNode, 5>)                             \
  X(cuGraphNodeSetParams, cuGraphNodeSetParams, 12020, OnSetNode<AnyNode, 1>)                    \
  X(cuGraphExecNodeSetParams, cuGraphExecNodeSetParams, 12020, OnSetNode<AnyNode, 2>)            \
  X(cuGraphInstantiate, cuGraphInstantiate, 10000, OnInstantiate)                                \
  X(cuGraphInstantiate_v2, cuGraphInstantiate, 11000, OnInstantiate)                             \
  X(cuGraphInstantiateWithFlags, cuGraphInstantiateWithFlags, 11040, OnInstantiate)              \
  X(cuGraphExecUpdate, cuGraphExecUpdate, 10020, OnUpdateGraph)                                  \
  X(cuGraphExecUpdate_v2, cuGraphExecUpdate, 12000, OnUpdateGraph)                               \
  X(cuGraphDestroy, cuGraphDestroy, 10000, OnDestroyGraph)                                       \
  X(cuMemAlloc_v2, cuMemAlloc, 3020, OnAllocate)                                                 \
  X(cuMemAllocManaged, cuMemAllocManaged, 6000, OnAllocateManaged)                               \
  X(cuMemAllocPitch_v2, cuMemAllocPitch, 3020, OnAllocatePitch)                                  \
  X(cuMemAllocHost_v2, cuMemAllocHost, 3020, OnAllocateHost)                                     \
  X(cuMemHostAlloc, cuMemHostAlloc, 2020, OnAllocatePinned)                                      \
  X(cuMemHostRegister_v2, cuMemHostRegister, 4000, OnRegister)                                   \
  X(cuMemMap, cuMemMap, 10020, OnMap)                                                            \
  X(cuMemFree_v2, cuMemFree, 3020, OnFree)                                                       \
  X(cuMemFreeHost, cuMemFreeHost, 2000, OnFree)                                                  \
  X(cuMemHostUnregister, cuMemHostUnregister, 4000, OnUnmap)                                     \
  X(cuMemUnmap, cuMemUnmap, 10020, OnUnmap)                                                      \
  X(cuMemGetAddressRange_v2, cuMemGetAddressRange, 3020, OnGetRange)                             \
  X(cuPointerGetAttribute, cuPointerGetAttribute, 4000, OnGetAttribute)                          \
  X(cuPointerGetAttributes, cuPointerGetAttributes, 7000, OnGetAttributes)                       \
  X(cuIpcGetMemHandle, cuIpcGetMemHandle, 4010, OnShare)                                         \
  X(cuCtxDestroy_v2, cuCtxDestroy, 4000, OnDestroyContext)                                       \
  X(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease, 7000, OnLeavePrimaryContext)           \
  X(cuDevicePrimaryCtxRelease_v2, cuDevicePrimaryCtxRelease, 11000, OnLeavePrimaryContext)       \
  X(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset, 7000, OnLeavePrimaryContext)               \
  X(cuDevicePrimaryCtxReset_v2, cuDevicePrimaryCtxReset, 11000, OnLeavePrimaryContext)           \
  X(cuModuleGetFunction, cuModuleGetFunction, 2000, OnGetFunction)                               \
  X(cuLibraryGetKernel, cuLibraryGetKernel, 12000, OnGetKernel)                                  \
  X(cuKernelGetFunction, cuKernelGetFunction, 12000, OnGetFunctionOfKernel)                      \
  X(cuModuleUnload, cuModuleUnload, 2000, OnUnload)                                              \
  X(cuLibraryUnload, cuLibraryUnload, 12000, OnUnload)                                           \
  X(cuCtxSynchronize, cuCtxSynchronize, 2000, OnWaitForAll)                                      \
  X(cuCtxSynchronize_v2, cuCtxSynchronize, 13000, OnWaitForAll)                                  \
  X(cuEventSynchronize, cuEventSynchronize, 2000, OnOtherCall)

struct HookedFunction {
  const char* symbol;
  const char* name;
  int first_version;
  void* (*wrap)(void* real, bool is_per_thread);
};

template <bool kHasStatus>
void* WrapLookUp(void* real, bool is_per_thread);

#define JDBG_ROW(symbol, name, version, ...) \
  {#symbol, #name, version, Wrappers<__VA_ARGS__, 24>::Wrap},
#define JDBG_STREAM_ROWS(symbol, ...) \
  JDBG_ROW(symbol, __VA_ARGS__) JDBG_ROW(symbol##_ptsz, __VA_ARGS__)
#define JDBG_BLOCKING_ROWS(symbol, ...) \
  JDBG_ROW(symbol, __VA_ARGS__) JDBG_ROW(symbol##_ptds, __VA_ARGS__)
// The later versions of a name come later.
constexpr auto kHooked = std::to_array<HookedFunction>(
    {{"cuGetProcAddress", "cuGetProcAddress", 11030, WrapLookUp<false>},
     {"cuGetProcAddress_v2", "cuGetProcAddress", 12000, WrapLookUp<true>},
     JDBG_STREAM_FUNCTIONS(JDBG_STREAM_ROWS) JDBG_BLOCKING_FUNCTIONS(JDBG_BLOCKING_ROWS)
         JDBG_OTHER_FUNCTIONS(JDBG_ROW)});

const HookedFunction* FindSymbol(const char* symbol) {
  if (symbol[0] != 'c' || symbol[1] != 'u') return nullptr;
  for (const HookedFunction& hooked : kHooked) {
    if (std::strcmp(hooked.symbol, symbol) == 0) return &hooked;
  }
  return nullptr;
}

void* WrapSymbol(const HookedFunction& hooked, void* real) {
  if (real == nullptr) return nullptr;
  return hooked.wrap(real, std::strstr(hooked.symbol, "_pt") != nullptr);
}

template <bool kHasStatus>
constinit std::atomic<void*> real_look_up = nullptr;

template <bool kHasStatus>
Result LookUp(const char* name, void** function, int version, uint64_t flags, Word status) {
  constexpr uint64_t kPerThreadFlag = 2;
  const Result result = reinterpret_cast<decltype(&LookUp<kHasStatus>)>(
      real_look_up<kHasStatus>.load())(name, function, version, flags, status);
  if (result != 0 || *function == nullptr || IsOwnAddress(*function) || version > kLastKnownVersion)
    return result;
  const HookedFunction* latest = nullptr;
  for (const HookedFunction& hooked : kHooked) {
    if (version >= hooked.first_version && std::strcmp(hooked.name, name) == 0) latest = &hooked;
  }
  if (latest != nullptr) *function = latest->wrap(*function, (flags & kPerThreadFlag) != 0);
  return result;
}

// The driver has two addresses for each version: its symbol, and the one that it gives out.
template <bool kHasStatus>
void* WrapLookUp(void* real, bool /*is_per_thread*/) {
  void* held = nullptr;
  real_look_up<kHasStatus>.compare_exchange_strong(held, real);
  return reinterpret_cast<void*>(LookUp<kHasStatus>);
}

void* FindHidden(const char* symbol) {
  void* const next = FindNext(symbol);
  // A plug-in's libraries are not among the next ones.
  return next != nullptr ? next : FindInDriver(symbol);
}

[[gnu::noinline]] void* FindAndWrap(void* library, const HookedFunction& hooked) {
  void* real = RealDlsym()(library, hooked.symbol);
  if (IsOwnAddress(real)) {
    real = FindHidden(hooked.symbol);
    // This fails, and so sets the error that the caller expects.
    if (real == nullptr) return RealDlsym()(dlopen("libc.so.6", RTLD_LAZY), hooked.symbol);
  }
  return WrapSymbol(hooked, real);
}

// Every function here takes at most this many words.
using AnyFunction = Result(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

AnyFunction* ResolveLinked(const char* symbol, std::atomic<void*>& wrapper) {
  if (wrapper == nullptr) {
    void* real = FindHidden(symbol);
    // We may hide a library's own stub, which would have loaded the driver now.
    if (real == nullptr && dlopen(kDriverName, RTLD_LAZY) != nullptr) real = FindInDriver(symbol);
    wrapper = WrapSymbol(*FindSymbol(symbol), real);
  }
  return reinterpret_cast<AnyFunction*>(wrapper.load());
}

}  // namespace

void* FindInDriver(const char* name) {
  static constinit std::atomic<void*> driver = nullptr;
  if (driver == nullptr) driver = dlopen(kDriverName, RTLD_LAZY | RTLD_NOLOAD);
  void* const found = driver == nullptr ? nullptr : RealDlsym()(driver, name);
  if (found == nullptr) dlerror();
  return found;
}

#define JDBG_SYMBOL(symbol, ...)                                                            \
  JDBG_EXPORT Result symbol(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, \
                            Word i, Word j, Word k) {                                       \
    static constinit std::atomic<void*> wrapper = nullptr;                                  \
    AnyFunction* const function = ResolveLinked(#symbol, wrapper);                          \
    return function == nullptr ? kNotFound : function(a, b, c, d, e, f, g, h, i, j, k);     \
  }
#define JDBG_STREAM_SYMBOLS(symbol, ...) JDBG_SYMBOL(symbol) JDBG_SYMBOL(symbol##_ptsz)
#define JDBG_BLOCKING_SYMBOLS(symbol, ...) JDBG_SYMBOL(symbol) JDBG_SYMBOL(symbol##_ptds)
JDBG_STREAM_FUNCTIONS(JDBG_STREAM_SYMBOLS)
JDBG_BLOCKING_FUNCTIONS(JDBG_BLOCKING_SYMBOLS)
JDBG_OTHER_FUNCTIONS(JDBG_SYMBOL)
JDBG_SYMBOL(cuGetProcAddress)
JDBG_SYMBOL(cuGetProcAddress_v2)

JDBG_EXPORT void* dlsym(void* handle, const char* name) noexcept {
  const HookedFunction* const hooked = handle == RTLD_NEXT ? nullptr : FindSymbol(name);
  if (hooked != nullptr) return FindAndWrap(handle, *hooked);
  // This must compile to a jump: glibc decides where to search by the return address.
  return RealDlsym()(handle, name);
}

}  // namespace jdbg::recorder
