#ifndef JDBG_RECORDER_PRELOAD_CHECKS_H_
#define JDBG_RECORDER_PRELOAD_CHECKS_H_

#include "recorder/preload/guard.h"
#include "recorder/preload/nan_catcher.h"
#include "recorder/preload/tracer.h"

namespace jdbg::recorder {

// The checks and the trace that this process's environment asks for.
class Checks {
 public:
  // Null if there are none.
  static Checks* Get(Recording& recording);

  // Each is null if it is off.
  Guard* guard() { return has_guard_ ? &guard_ : nullptr; }
  NanCatcher* nan_catcher() { return has_nan_catcher_ ? &nan_catcher_ : nullptr; }
  Tracer* tracer() { return has_tracer_ ? &tracer_ : nullptr; }
  const CheckContext& context() const { return context_; }

  // Call it when a check has first used the context.
  void LookAtExit();
  // Reports what a check has found. With `is_last`, there may be no later chance.
  void Look(bool is_last);
  // The context is gone.
  void Forget();

 private:
  bool has_guard_;
  bool has_nan_catcher_;
  bool has_tracer_;
  std::atomic<bool> looks_at_exit_;
  CheckContext context_;
  Guard guard_;
  NanCatcher nan_catcher_;
  Tracer tracer_;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_CHECKS_H_
