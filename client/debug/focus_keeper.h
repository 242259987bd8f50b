#ifndef JDBG_CLIENT_DEBUG_FOCUS_KEEPER_H_
#define JDBG_CLIENT_DEBUG_FOCUS_KEEPER_H_

#include <optional>

#include "client/debug/types.h"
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
class FocusKeeper {
 public:
  explicit FocusKeeper(mi::Channel& channel);
  FocusKeeper(const FocusKeeper&) = delete;
  FocusKeeper& operator=(const FocusKeeper&) = delete;
  ~FocusKeeper();

  int frame() const { return frame_; }
  // Nothing when a CPU thread has the focus.
  const std::optional<GpuThread>& thread() const { return thread_; }

 private:
  mi::Channel& channel_;
  int frame_ = 0;
  std::optional<GpuThread> thread_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_FOCUS_KEEPER_H_
