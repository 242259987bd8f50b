#ifndef JDBG_RECORDER_PRELOAD_DRIVER_HOOKS_H_
#define JDBG_RECORDER_PRELOAD_DRIVER_HOOKS_H_

// What is recorded around the driver's calls that launch and wait.

#include "recorder/preload/hook.h"

namespace jdbg::recorder {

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

Result OnGetFunction(const Real& real, Handle* function, Word module, const char* name);
Result OnGetKernel(const Real& real, Handle* kernel, Word library, const char* name);
Result OnGetFunctionOfKernel(const Real& real, Handle* function, Handle kernel);
Result OnUnload(const Real& real, Word module);

Result OnWaitForAll(const Real& real, Word context);
Result OnWaitForStream(const Real& real, Handle stream);
Result OnDestroyContext(const Real& real, Handle context);
// For a release and a reset.
Result OnLeavePrimaryContext(const Real& real, int device);
// For the calls that may be the first to tell of a fault.
Result OnOtherCall(const Real& real, Word a, Word b, Word c, Word d);

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_DRIVER_HOOKS_H_
