#include "recorder/preload/driver_hooks.h"

#include <pthread.h>

#include <atomic>

namespace jdbg::recorder {
namespace {

constexpr Handle kLegacyStream = 1;
constexpr Handle kPerThreadStream = 2;

constinit std::atomic<int> open_captures = 0;

Handle ExplicitStream(const Real& real, Handle stream) {
  if (stream != 0) return stream;
  return real.is_per_thread ? kPerThreadStream : kLegacyStream;
}

// Different for each stream of the process.
Handle StreamKey(const Real& real, Handle stream) {
  stream = ExplicitStream(real, stream);
  return stream == kPerThreadStream ? pthread_self() : stream;
}

// Not zero while the stream's launches become a graph's nodes, and do not run.
uint64_t FindCapture(const Real& real, Handle stream) {
  stream = ExplicitStream(real, stream);
  if (open_captures <= 0 || stream == kLegacyStream) return 0;
  static constinit std::atomic<void*> query = nullptr;
  if (query == nullptr) query = FindInDriver("cuStreamGetCaptureInfo");
  const auto ask = reinterpret_cast<Result (*)(Handle, int*, uint64_t*)>(query.load());
  int status = 0;
  uint64_t id = 0;
  return ask != nullptr && ask(stream, &status, &id) == 0 && status != 0 ? id + 1 : 0;
}

template <typename Launch>
Result RecordLaunch(const Real& real, KernelCall call, const Launch& launch) {
  if (const uint64_t capture = FindCapture(real, call.config.stream); capture != 0) {
    const Result result = launch();
    call.config.stream = capture;
    real.recording.AddNode(call, 0, result);
    return result;
  }
  call.config.stream = StreamKey(real, call.config.stream);
  const uint64_t number = real.recording.BeginLaunch(call);
  const Result result = launch();
  real.recording.EndLaunch(number, result);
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
  const uint64_t capture = FindCapture(real, stream);
  const Result result = real(stream, graph);
  if (capture != 0) --open_captures;
  if (capture != 0 && result == 0 && graph != nullptr) real.recording.EndCapture(capture, *graph);
  return result;
}

Result OnAddNode(const Real& real, Word node, Handle graph, Word after, Word count,
                 const NodeConfig* config) {
  const Result result = real(node, graph, after, count, config);
  if (result != 0) return result;
  real.recording.AddNode({config->function != 0 ? config->function : config->kernel,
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
  const uint64_t number = real.recording.BeginGraphLaunch(executable, StreamKey(real, stream));
  const Result result = real(executable, stream);
  real.recording.EndLaunch(number, result);
  return result;
}

Result OnAllocate(const Real& real, Handle* address, size_t bytes, Word a, Word b) {
  const Result result = real(address, bytes, a, b);
  if (result == 0) real.recording.Allocate(*address, bytes, MemoryKind::kDevice);
  return result;
}

Result OnAllocateManaged(const Real& real, Handle* address, size_t bytes, Word flags) {
  const Result result = real(address, bytes, flags);
  if (result == 0) real.recording.Allocate(*address, bytes, MemoryKind::kManaged);
  return result;
}

Result OnAllocatePinned(const Real& real, Handle* address, size_t bytes, Word flags) {
  const Result result = real(address, bytes, flags);
  if (result == 0) real.recording.Allocate(*address, bytes, MemoryKind::kPinned);
  return result;
}

Result OnAllocatePitch(const Real& real, Handle* address, size_t* pitch, size_t width,
                       size_t height, Word element) {
  const Result result = real(address, pitch, width, height, element);
  if (result == 0) real.recording.Allocate(*address, *pitch * height, MemoryKind::kDevice);
  return result;
}

Result OnRegister(const Real& real, Handle address, size_t bytes, Word flags) {
  const Result result = real(address, bytes, flags);
  if (result == 0) real.recording.Allocate(address, bytes, MemoryKind::kPinned);
  return result;
}

Result OnMap(const Real& real, Handle address, size_t bytes, size_t offset, uint64_t memory,
             uint64_t flags) {
  const Result result = real(address, bytes, offset, memory, flags);
  if (result == 0) real.recording.Allocate(address, bytes, MemoryKind::kDevice);
  return result;
}

Result OnFree(const Real& real, Handle address, Word other) {
  const uint32_t before = real.recording.allocation_count();
  const Result result = real(address, other);
  if (result == 0) real.recording.Free(address, before);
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
  return real(module);
}

Result OnWaitForAll(const Real& real, Word context) {
  const uint64_t count = real.recording.launch_count();
  const Result result = real(context);
  if (result == 0) real.recording.Finish(count);
  return result;
}

Result OnWaitForStream(const Real& real, Handle stream) {
  const uint64_t count = real.recording.launch_count();
  const Result result = real(stream);
  if (result == 0) real.recording.FinishStream(StreamKey(real, stream), count);
  return result;
}

Result OnCopyToHost(const Real& real, Word to, Word from, size_t bytes) {
  const uint64_t count = real.recording.launch_count();
  const Result result = real(to, from, bytes);
  if (result == 0 && bytes != 0) real.recording.FinishStream(StreamKey(real, 0), count);
  return result;
}

Result OnOtherCall(const Real& real, Word a, Word b, Word c, Word d) { return real(a, b, c, d); }

}  // namespace jdbg::recorder
