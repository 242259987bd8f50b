#ifndef JDBG_RECORDER_PRELOAD_STACK_WALKER_H_
#define JDBG_RECORDER_PRELOAD_STACK_WALKER_H_

#include <array>
#include <span>

#include "recorder/format.h"
#include "recorder/preload/unwind_rule.h"

namespace jdbg::recorder {

// The stack is the whole cost of recording a launch, and glibc's backtrace() reads the unwind
// tables anew for each frame. This remembers each frame's rule, and each whole walk. Zeroed memory
// is a valid, empty one.
class StackWalker {
 public:
  struct Stack {
    // The calling thread's return addresses, from the innermost. Empty if it has been here before.
    std::span<const uintptr_t> addresses;
    // The caller's own name for it: to be set if there are addresses, and else as it was set then.
    uint32_t& id;
  };

  // The result holds until the next call.
  Stack Walk();
  void Forget();

 private:
  struct Known {
    uintptr_t pc;
    UnwindRule rule;
  };

  // The words that a walk has read. If they are all the same again, so is the walk. Comparing them
  // is far faster, since no step waits for the one before.
  struct Trail {
    void Add(uintptr_t address, uintptr_t value);
    bool Fits(uintptr_t now_frame, uintptr_t stack_end) const;

    // Where the walk began. The frame pointer is zero unless it mattered.
    uintptr_t pc;
    uintptr_t stack;
    uintptr_t frame;
    uintptr_t last_address;
    uint32_t id;
    uint32_t count;
    // In the top 16 bits, how many words above `stack`. In the rest, the value.
    std::array<uint64_t, size_t{2} * kMaxDepth> words;
  };
  struct Trails {
    uint32_t next;
    std::array<Trail, 8> ways;
  };

  const UnwindRule& RuleFor(uintptr_t pc);
  size_t Unwind(Trail& trail, uintptr_t frame, uintptr_t stack_end);

  // In pairs, so that two hot frames with one hash do not evict each other.
  std::array<std::array<Known, 2>, 8192> rules_;
  // By the stack pointer.
  std::array<Trails, 128> trails_;
  std::array<uintptr_t, kMaxDepth> addresses_;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_STACK_WALKER_H_
