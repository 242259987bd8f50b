#ifndef JDBG_RECORDER_PRELOAD_DRIVER_HOOKS_H_
#define JDBG_RECORDER_PRELOAD_DRIVER_HOOKS_H_

// What is recorded around each call of the driver. A hook calls `real` exactly once, with the
// arguments as they came, and returns its result. An argument that is only passed on is a Word, so
// that one hook serves every version of a function.

#include <cstddef>

#include "recorder/preload/driver.h"
#include "recorder/preload/recording.h"

namespace jdbg::recorder {

using Word = uintptr_t;

struct Real {
  template <typename... Arguments>
  Result operator()(Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

  void* function;
  // In this variant, stream zero is the thread's own.
  bool is_per_thread;
  Recording& recording;
};

Result OnLaunch(const Real& real, Handle function, uint32_t grid_x, uint32_t grid_y,
                uint32_t grid_z, uint32_t block_x, uint32_t block_y, uint32_t block_z,
                uint32_t shared_bytes, Handle stream, void** parameters, void** extra);
Result OnCooperativeLaunch(const Real& real, Handle function, uint32_t grid_x, uint32_t grid_y,
                           uint32_t grid_z, uint32_t block_x, uint32_t block_y, uint32_t block_z,
                           uint32_t shared_bytes, Handle stream, void** parameters);
Result OnLaunchEx(const Real& real, const LaunchConfig* config, Handle function, void** parameters,
                  void** extra);

Result OnBeginCapture(const Real& real, Word a, Word b, Word c, Word d, Word e, Word f);
Result OnEndCapture(const Real& real, Handle stream, Handle* graph);
Result OnAddNode(const Real& real, Word node, Handle graph, Word after, Word count,
                 const NodeConfig* config);
Result OnInstantiate(const Real& real, Handle* executable, Handle graph, Word a, Word b, Word c);
Result OnUpdateGraph(const Real& real, Handle executable, Handle graph, Word a, Word b);
Result OnDestroyGraph(const Real& real, Handle graph);
Result OnGraphLaunch(const Real& real, Handle executable, Handle stream);

Result OnAllocate(const Real& real, Handle* address, size_t bytes, Word a, Word b);
Result OnAllocateManaged(const Real& real, Handle* address, size_t bytes, Word flags);
Result OnAllocatePinned(const Real& real, Handle* address, size_t bytes, Word flags);
Result OnAllocatePitch(const Real& real, Handle* address, size_t* pitch, size_t width,
                       size_t height, Word element);
Result OnRegister(const Real& real, Handle address, size_t bytes, Word flags);
Result OnMap(const Real& real, Handle address, size_t bytes, size_t offset, uint64_t memory,
             uint64_t flags);
Result OnFree(const Real& real, Handle address, Word other);

Result OnGetFunction(const Real& real, Handle* function, Word module, const char* name);
Result OnGetKernel(const Real& real, Handle* kernel, Word library, const char* name);
Result OnGetFunctionOfKernel(const Real& real, Handle* function, Handle kernel);
Result OnUnload(const Real& real, Word module);

Result OnWaitForAll(const Real& real, Word context);
Result OnWaitForStream(const Real& real, Handle stream);
Result OnCopyToHost(const Real& real, Word to, Word from, size_t bytes);
// For the calls that may be the first to tell of a fault.
Result OnOtherCall(const Real& real, Word a, Word b, Word c, Word d);

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_DRIVER_HOOKS_H_
