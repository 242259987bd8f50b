#ifndef JDBG_RECORDER_PRELOAD_CHECK_CONTEXT_H_
#define JDBG_RECORDER_PRELOAD_CHECK_CONTEXT_H_

#include <pthread.h>

#include <atomic>
#include <cstddef>

#include "recorder/preload/driver.h"

namespace jdbg::recorder {

// The one CUDA context that the checks cover: the first that the program uses. Zeroed memory is a
// valid one, with no context yet.
class CheckContext {
 public:
  struct Facts {
    int device;
    // The runtime uses the primary one.
    bool is_primary;
    size_t total_bytes;
    // Zero where device memory can have no hole.
    size_t page_bytes;
    // Memory that the CPU has mapped has the same address on the GPU.
    bool shares_host_addresses;
    // If not, the CPU and the GPU take turns with managed memory, as on a Jetson.
    bool shares_managed_memory;
  };

  // While it lives, the context is current, and our calls do not break a capture of the program's.
  class Scope {
   public:
    explicit Scope(const CheckContext& context);
    ~Scope();

   private:
    int capture_mode_;
    bool has_pushed_ = false;
  };

  // Whether it is this thread's. The rest needs that to have been true once.
  bool IsCurrent();
  Handle handle() const { return handle_; }
  const Facts& facts() const { return facts_; }
  bool IsPrimaryOf(int device) const {
    return handle_ != 0 && facts_.is_primary && facts_.device == device;
  }
  // It waits for none of the program's streams.
  Handle stream() const { return stream_; }

  // The program has destroyed it.
  void Forget() { handle_ = 0; }

 private:
  pthread_mutex_t mutex_;
  std::atomic<Handle> handle_;
  Facts facts_;
  Handle stream_;
};

bool IsPrimaryActive(int device);

// The captures that the program has begun and not ended. Waiting for the GPU would break them.
inline constinit std::atomic<int> open_captures = 0;

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_CHECK_CONTEXT_H_
