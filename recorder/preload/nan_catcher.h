#ifndef JDBG_RECORDER_PRELOAD_NAN_CATCHER_H_
#define JDBG_RECORDER_PRELOAD_NAN_CATCHER_H_

#include "recorder/preload/cpu_scan.h"
#include "recorder/preload/gpu_scan.h"
#include "recorder/preload/real_arguments.h"

namespace jdbg::recorder {

// `--catch nan`. Any thread may call it. Zeroed memory is a valid one.
class NanCatcher {
 public:
  void Start(Recording& recording, CheckContext& context);

  // After a true result, the thread must launch and then call End.
  bool BeginLaunch(const LaunchEntry& launch, void* const* parameters, Handle stream);
  // The same for a copy or a graph, whose NaNs must not be blamed on another stream's launch.
  bool BeginUnscanned(Handle stream);
  void End(Result result);

  // Reports what the GPU has found by now. With `is_last`, there will be no later chance.
  void Poll(bool is_last);
  // The context is gone.
  void Forget();

 private:
  enum class Scanner { kUnknown, kGpu, kCpu };

  bool Mark();

  Recording* recording_;
  CheckContext* context_;
  // Held from a Begin to its End.
  pthread_mutex_t mutex_;
  RealArguments arguments_;
  std::atomic<Scanner> scanner_;
  GpuScan gpu_;
  CpuScan cpu_;

  RealBuffers buffers_;
  Handle stream_;
  uint64_t launch_;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_NAN_CATCHER_H_
