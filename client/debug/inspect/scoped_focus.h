#ifndef JDBG_CLIENT_DEBUG_INSPECT_SCOPED_FOCUS_H_
#define JDBG_CLIENT_DEBUG_INSPECT_SCOPED_FOCUS_H_

#include <optional>

#include "client/debug/inspect/types.h"
#include "client/lib/mi/channel.h"

namespace jdbg::debug {

struct GpuFocus {
  // Its answer is in what it prints. In cuda-gdb 12.4, MI's own -cuda-focus-query answers with a
  // line break within a string, which is no MI.
  static std::string Request() { return mi::ConsoleRequest("cuda kernel block thread"); }
  explicit GpuFocus(const mi::Channel::Reply& reply);

  // Nothing when a CPU thread has the focus.
  std::optional<GpuThread> thread;
  std::optional<int> kernel;
};

// Puts the thread and the frame back when it is destroyed. cuda-gdb forgets the frame even when it
// only lists something.
class ScopedFocus {
 public:
  explicit ScopedFocus(mi::Channel& channel);
  ScopedFocus(const ScopedFocus&) = delete;
  ScopedFocus& operator=(const ScopedFocus&) = delete;
  ~ScopedFocus() { Restore(); }

  void Restore() const;

  int frame() const { return frame_; }
  // Nothing when a CPU thread has the focus.
  const std::optional<GpuThread>& thread() const { return thread_; }

 private:
  mi::Channel& channel_;
  bool is_known_ = false;
  int frame_ = 0;
  std::optional<GpuThread> thread_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_INSPECT_SCOPED_FOCUS_H_
