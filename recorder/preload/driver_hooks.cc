#include "recorder/preload/driver_hooks.h"

#include "recorder/preload/launch_stop.h"

namespace jdbg::recorder {
namespace {

void PrepareTrace(const Real& real, Handle function) {
  if (real.tracer() == nullptr) return;
  real.checks->LookAtExit();
  real.tracer()->BeforeLaunch(function);
}

// Returns whether the NaN catcher waits for the launch's result.
bool CheckLaunch(const Real& real, uint64_t number, void** parameters, Handle stream) {
  const LaunchEntry& entry = real.recording.file().launches[number % kMaxLaunches];
  if (real.guard() != nullptr) real.guard()->BeforeLaunch(entry);
  if (real.nan_catcher() == nullptr) return false;
  real.checks->LookAtExit();
  return real.nan_catcher()->BeginLaunch(entry, parameters, stream);
}

template <typename Launch>
Result RecordLaunch(const Real& real, KernelCall call, const Launch& launch) {
  PrepareTrace(real, call.function);
  if (const uint64_t capture = real.FindCapture(call.config.stream); capture != 0) {
    const Result result = launch();
    call.config.stream = capture;
    real.recording.AddNode(call, 0, result);
    return result;
  }
  const Handle stream = real.ExplicitStream(call.config.stream);
  call.config.stream = real.StreamKey(stream);
  const uint64_t number = real.recording.BeginLaunch(call);
  StopIfAsked(real.recording.file(), number);
  const bool is_scanned =
      real.checks != nullptr && CheckLaunch(real, number, call.parameters, stream);
  const Result result = launch();
  real.recording.EndLaunch(number, result);
  if (is_scanned) real.nan_catcher()->End(result);
  return result;
}

}  // namespace

Result OnLaunch(const Real& real, Handle function, uint32_t grid_x, uint32_t grid_y,
                uint32_t grid_z, uint32_t block_x, uint32_t block_y, uint32_t block_z,
                uint32_t shared_bytes, Handle stream, void** parameters, void** extra) {
  const KernelCall call{
      function,
      {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream},
      parameters,
      extra};
  return RecordLaunch(real, call, [&] {
    return real(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream,
                parameters, extra);
  });
}

Result OnCooperativeLaunch(const Real& real, Handle function, uint32_t grid_x, uint32_t grid_y,
                           uint32_t grid_z, uint32_t block_x, uint32_t block_y, uint32_t block_z,
                           uint32_t shared_bytes, Handle stream, void** parameters) {
  // A C function ignores an argument too many.
  return OnLaunch(real, function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes,
                  stream, parameters, nullptr);
}

Result OnLaunchEx(const Real& real, const LaunchConfig* config, Handle function, void** parameters,
                  void** extra) {
  const auto launch = [&] { return real(config, function, parameters, extra); };
  return config == nullptr ? launch()
                           : RecordLaunch(real, {function, *config, parameters, extra}, launch);
}

Result OnBeginCapture(const Real& real, Word a, Word b, Word c, Word d, Word e, Word f) {
  const Result result = real(a, b, c, d, e, f);
  if (result == 0) ++open_captures;
  return result;
}

Result OnEndCapture(const Real& real, Handle stream, Handle* graph) {
  const uint64_t capture = real.FindCapture(stream);
  const Result result = real(stream, graph);
  if (capture != 0) --open_captures;
  if (capture != 0 && result == 0 && graph != nullptr) real.recording.EndCapture(capture, *graph);
  return result;
}

Result OnAddNode(const Real& real, Word node, Handle graph, Word after, Word count,
                 const NodeConfig* config) {
  const Result result = real(node, graph, after, count, config);
  if (result != 0) return result;
  const Handle function = config->function != 0 ? config->function : config->kernel;
  PrepareTrace(real, function);
  real.recording.AddNode({function,
                          {config->grid, config->block, config->shared_bytes},
                          config->parameters,
                          config->extra},
                         graph, result);
  return result;
}

Result OnInstantiate(const Real& real, Handle* executable, Handle graph, Word a, Word b, Word c) {
  const Result result = real(executable, graph, a, b, c);
  if (result == 0) real.recording.Instantiate(*executable, graph);
  return result;
}

Result OnUpdateGraph(const Real& real, Handle executable, Handle graph, Word a, Word b) {
  const Result result = real(executable, graph, a, b);
  if (result == 0) real.recording.Instantiate(executable, graph);
  return result;
}

Result OnDestroyGraph(const Real& real, Handle graph) {
  real.recording.DestroyGraph(graph);
  return real(graph);
}

Result OnGraphLaunch(const Real& real, Handle executable, Handle stream) {
  const uint64_t number = real.recording.BeginGraphLaunch(executable, real.StreamKey(stream));
  if (real.nan_catcher() != nullptr) real.recording.NoteGap(Gap::kGraph);
  const Result result = WriteUnscanned(real, stream, [&] { return real(executable, stream); });
  real.recording.EndLaunch(number, result);
  return result;
}

Result OnGetFunction(const Real& real, Handle* function, Word module, const char* name) {
  const Result result = real(function, module, name);
  if (result == 0) real.recording.NameKernel(*function, name, KnownKernel::Kind::kFunction);
  return result;
}

Result OnGetKernel(const Real& real, Handle* kernel, Word library, const char* name) {
  const Result result = real(kernel, library, name);
  if (result == 0) real.recording.NameKernel(*kernel, name, KnownKernel::Kind::kKernel);
  return result;
}

Result OnGetFunctionOfKernel(const Real& real, Handle* function, Handle kernel) {
  const Result result = real(function, kernel);
  if (result == 0) real.recording.NameFunctionOfKernel(*function, kernel);
  return result;
}

Result OnUnload(const Real& real, Word module) {
  real.recording.UnloadKernels();
  if (real.tracer() != nullptr) real.tracer()->ForgetKernels();
  return real(module);
}

Result OnWaitForAll(const Real& real, Word context) {
  const uint64_t count = real.recording.launch_count();
  const Result result = real(context);
  if (result == 0) real.recording.Finish(count);
  return AfterWait(real, result);
}

Result OnWaitForStream(const Real& real, Handle stream) {
  const uint64_t count = real.recording.launch_count();
  const Result result = real(stream);
  if (result == 0) real.recording.FinishStream(real.StreamKey(stream), count);
  return AfterWait(real, result);
}

Result OnDestroyContext(const Real& real, Handle context) {
  if (real.checks == nullptr || context != real.checks->context().handle()) return real(context);
  real.checks->Look(/*is_last=*/true);
  const Result result = real(context);
  if (result == 0) real.checks->Forget();
  return result;
}

Result OnLeavePrimaryContext(const Real& real, int device) {
  if (real.checks == nullptr || !real.checks->context().IsPrimaryOf(device)) return real(device);
  real.checks->Look(/*is_last=*/true);
  const Result result = real(device);
  if (result == 0 && !IsPrimaryActive(device)) real.checks->Forget();
  return result;
}

Result OnOtherCall(const Real& real, Word a, Word b, Word c, Word d) {
  return AfterWait(real, real(a, b, c, d));
}

}  // namespace jdbg::recorder
