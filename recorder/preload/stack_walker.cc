#include "recorder/preload/stack_walker.h"

#include <execinfo.h>

#include "recorder/preload/host_process.h"

namespace jdbg::recorder {

#ifdef __arm__

// 32-bit ARM has tables of another kind.
size_t StackWalker::Walk(std::span<uintptr_t> addresses) {
  return backtrace(reinterpret_cast<void**>(addresses.data()), addresses.size());
}

#else

namespace {

// Wrong tables must not crash the program. A coroutine's stack has no known end, so there each new
// page is tested.
class StackReader {
 public:
  explicit StackReader(uintptr_t stack_pointer) : start_(stack_pointer), end_(stack_pointer) {
    static constinit thread_local void* lowest = nullptr;
    static constinit thread_local size_t size = 0;
    if (pthread_attr_t own; size == 0) {
      size = 1;
      if (pthread_getattr_np(pthread_self(), &own) != 0) return;
      pthread_attr_getstack(&own, &lowest, &size);
      pthread_attr_destroy(&own);
    }
    const auto low = reinterpret_cast<uintptr_t>(lowest);
    if (stack_pointer - low < size) end_ = low + size;
  }

  // Zero if it cannot be read.
  uintptr_t Read(uintptr_t address) {
    constexpr uintptr_t kPageBytes = 4096;
    if (address % sizeof(uintptr_t) != 0) return 0;
    if (address < start_ || address >= end_) {
      if (!IsReadable(address)) return 0;
      start_ = address / kPageBytes * kPageBytes;
      end_ = start_ + kPageBytes;
    }
    return Peek<uintptr_t>(address);
  }

 private:
  uintptr_t start_;
  uintptr_t end_;
};

// Pointer authentication keeps its code in the top bits.
constexpr uintptr_t kAddressMask = (uintptr_t{1} << 48) - 1;

}  // namespace

const UnwindRule& StackWalker::RuleFor(uintptr_t pc) {
  auto& [first, second] = rules_[(pc ^ pc >> 13) % rules_.size()];
  if (second.pc == pc) return second.rule;
  if (first.pc != pc) {
    second = first;
    first = {pc, FindUnwindRule(pc)};
  }
  return first.rule;
}

[[gnu::noinline]] size_t StackWalker::Walk(std::span<uintptr_t> addresses) {
  using enum UnwindRule::Base;
  auto pc = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  auto stack = reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa());
  uintptr_t frame = *static_cast<uintptr_t*>(__builtin_frame_address(0));
  StackReader reader(stack);
  size_t count = 0;
  while (count < addresses.size() && pc != 0) {
    addresses[count++] = pc;
    const UnwindRule& rule = RuleFor(pc);
    uintptr_t cfa = (rule.base == kStackPointer ? stack : frame) + rule.cfa_offset;
    if (rule.base == kRealigned) cfa = reader.Read(cfa);
    if (rule.base == kNone || cfa <= stack) break;
    if (rule.base == kRealigned) {
      frame = reader.Read(frame);
    } else if (rule.frame_pointer_offset != 0) {
      frame = reader.Read(cfa + rule.frame_pointer_offset);
    }
    pc = reader.Read(cfa + rule.return_offset) & kAddressMask;
    stack = cfa;
  }
  return count;
}

#endif

}  // namespace jdbg::recorder
