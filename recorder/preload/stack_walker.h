#ifndef JDBG_RECORDER_PRELOAD_STACK_WALKER_H_
#define JDBG_RECORDER_PRELOAD_STACK_WALKER_H_

#include <array>
#include <span>

#include "recorder/preload/unwind_rule.h"

namespace jdbg::recorder {

// The stack is the whole cost of recording a launch, and glibc's backtrace() reads the unwind
// tables anew for each frame. This remembers them. Zeroed memory is a valid, empty one.
class StackWalker {
 public:
  // Fills in the calling thread's return addresses, from the innermost. Returns how many.
  size_t Walk(std::span<uintptr_t> addresses);
  void Forget() { rules_ = {}; }

 private:
  struct Known {
    uintptr_t pc;
    UnwindRule rule;
  };

  const UnwindRule& RuleFor(uintptr_t pc);

  // In pairs, so that two hot frames with one hash do not evict each other.
  std::array<std::array<Known, 2>, 8192> rules_;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_STACK_WALKER_H_
