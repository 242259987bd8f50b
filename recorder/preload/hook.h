#ifndef JDBG_RECORDER_PRELOAD_HOOK_H_
#define JDBG_RECORDER_PRELOAD_HOOK_H_

// With no check or sanitizer on, a hook calls `real` exactly once, with the arguments as they came,
// and returns its result. An argument that is only passed on is a Word, so that one hook serves
// every version of a function.

#include <pthread.h>

#include "recorder/preload/checks.h"
#include "recorder/preload/driver.h"
#include "recorder/preload/driver_calls.h"
#include "recorder/preload/recording.h"

namespace jdbg::recorder {

using Word = uintptr_t;

struct Real {
  static constexpr Handle kLegacyStream = 1;
  static constexpr Handle kPerThreadStream = 2;

  template <typename... Arguments>
  Result operator()(Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

  // It means the same to every variant of a function.
  Handle ExplicitStream(Handle stream) const {
    if (stream != 0) return stream;
    return is_per_thread ? kPerThreadStream : kLegacyStream;
  }

  // Different for each stream of the process.
  Handle StreamKey(Handle stream) const {
    stream = ExplicitStream(stream);
    return stream == kPerThreadStream ? pthread_self() : stream;
  }

  // Not zero while the stream's work becomes a graph's nodes, and does not run.
  uint64_t FindCapture(Handle stream) const {
    stream = ExplicitStream(stream);
    if (open_captures <= 0 || stream == kLegacyStream) return 0;
    int status = 0;
    uint64_t id = 0;
    return driver::get_capture(stream, &status, &id) == 0 && status != 0 ? id + 1 : 0;
  }

  // Each is null if it is off.
  Guard* guard() const { return checks == nullptr ? nullptr : checks->guard(); }
  Tracer* tracer() const { return checks == nullptr ? nullptr : checks->tracer(); }
  NanCatcher* nan_catcher() const { return checks == nullptr ? nullptr : checks->nan_catcher(); }

  void* function;
  // In this variant, stream zero is the thread's own.
  bool is_per_thread;
  Recording& recording;
  Checks* checks;
};

// For work that writes memory and is no kernel, so that no kernel is blamed for its NaNs.
template <typename Write>
Result WriteUnscanned(const Real& real, Handle stream, const Write& write) {
  NanCatcher* const catcher = real.nan_catcher();
  const bool is_ordered = catcher != nullptr && real.FindCapture(stream) == 0 &&
                          catcher->BeginUnscanned(real.ExplicitStream(stream));
  const Result result = write();
  if (is_ordered) catcher->End(result);
  return result;
}

// Lets the checks look at what the GPU has finished.
inline Result AfterWait(const Real& real, Result result) {
  if (result == 0 && real.checks != nullptr) real.checks->Look(/*is_last=*/false);
  return result;
}

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_HOOK_H_
