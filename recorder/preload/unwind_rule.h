#ifndef JDBG_RECORDER_PRELOAD_UNWIND_RULE_H_
#define JDBG_RECORDER_PRELOAD_UNWIND_RULE_H_

#include <cstdint>

namespace jdbg::recorder {

// How to get from a frame to its caller's, boiled down from .eh_frame. The CFA is the caller's
// stack pointer.
struct UnwindRule {
  enum class Base : int32_t {
    kNone,  // The stack ends here, or its tables say something that is not understood.
    kStackPointer,
    kFramePointer,
    kRealigned,  // The CFA is stored near the frame pointer, and the caller's frame pointer at it.
  };

  Base base = Base::kNone;
  int32_t cfa_offset = 0;
  // From the CFA. Zero for a register that is not saved.
  int32_t frame_pointer_offset = 0;
  int32_t return_offset = 0;
};

// For the call that returns to this address. It is slow, so keep the result.
UnwindRule FindUnwindRule(uintptr_t return_address);

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_UNWIND_RULE_H_
