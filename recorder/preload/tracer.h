#ifndef JDBG_RECORDER_PRELOAD_TRACER_H_
#define JDBG_RECORDER_PRELOAD_TRACER_H_

#include "recorder/preload/check_context.h"
#include "recorder/preload/recording.h"
#include "recorder/variant_format.h"

namespace jdbg::recorder {

// Gives a variant's probes room for their samples, and moves those to a file as they come. They are
// in the CPU's memory, so a kernel that faults or hangs loses none. Any thread may call it. Zeroed
// memory is a valid one.
class Tracer {
 public:
  // False if the environment asks for no trace.
  bool Start(Recording& recording, CheckContext& context);

  void BeforeLaunch(Handle function);
  // After a wait. With `is_last`, the context may be about to end.
  void Collect(bool is_last);
  void ForgetKernels();
  // The context is gone.
  void Forget();

 private:
  bool Allocate();
  bool Connect(Handle function, bool is_kernel);
  static void* SaveAsTheyCome(void* tracer);
  void Save(bool is_last, uint64_t dropped = 0, bool has_failed = false);

  Recording* recording_;
  CheckContext* context_;
  pthread_mutex_t mutex_;
  // Handles that have been looked at, by their hash.
  std::array<Handle, 1024> seen_;
  uint64_t row_words_;
  uint64_t wanted_rows_;
  bool has_thread_;

  Handle control_;
  const volatile uint64_t* rows_;
  bool may_read_;
  uint64_t capacity_;
  uint64_t saved_;
  uint64_t dropped_;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_TRACER_H_
