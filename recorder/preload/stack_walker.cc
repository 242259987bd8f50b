#include "recorder/preload/stack_walker.h"

#include <execinfo.h>

#include <algorithm>

#include "recorder/preload/host_process.h"

namespace jdbg::recorder {

#ifdef __arm__

// 32-bit ARM has tables of another kind.
StackWalker::Stack StackWalker::Walk() {
  const size_t count = backtrace(reinterpret_cast<void**>(addresses_.data()), addresses_.size());
  return {{addresses_.data(), count}, trails_[0].ways[0].id};
}

void StackWalker::Forget() {}

#else

namespace {

// The end of the thread's own stack. On a coroutine's, which has no known end, the stack pointer.
uintptr_t FindStackEnd(uintptr_t stack_pointer) {
  static constinit thread_local void* lowest = nullptr;
  static constinit thread_local size_t size = 0;
  if (pthread_attr_t own; size == 0) {
    size = 1;
    if (pthread_getattr_np(pthread_self(), &own) != 0) return stack_pointer;
    pthread_attr_getstack(&own, &lowest, &size);
    pthread_attr_destroy(&own);
  }
  const auto low = reinterpret_cast<uintptr_t>(lowest);
  return stack_pointer - low < size ? low + size : stack_pointer;
}

// Wrong tables must not crash the program, so each page outside the known stack is tested.
class StackReader {
 public:
  StackReader(uintptr_t start, uintptr_t end) : start_(start), end_(end) {}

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
constexpr int kAddressBits = 48;
constexpr uintptr_t kAddressMask = (uintptr_t{1} << kAddressBits) - 1;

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

void StackWalker::Trail::Add(uintptr_t address, uintptr_t value) {
  const uintptr_t distance = (address - stack) / sizeof(uintptr_t);
  const bool has_room =
      count < words.size() && distance <= UINT16_MAX && address % sizeof value == 0;
  if (has_room) words[count++] = distance << kAddressBits | (value & kAddressMask);
  last_address = has_room ? std::max(last_address, address) : UINTPTR_MAX;
}

bool StackWalker::Trail::Fits(uintptr_t now_frame, uintptr_t stack_end) const {
  if (last_address >= stack_end || (frame != 0 && frame != now_frame)) return false;
  return std::all_of(words.begin(), words.begin() + count, [&](uint64_t word) {
    return ((Peek<uintptr_t>(stack + (word >> kAddressBits) * sizeof word) ^ word) &
            kAddressMask) == 0;
  });
}

size_t StackWalker::Unwind(Trail& trail, uintptr_t frame, uintptr_t stack_end) {
  using enum UnwindRule::Base;
  StackReader reader(trail.stack, stack_end);
  const auto read = [&](uintptr_t address) {
    const uintptr_t value = reader.Read(address) & kAddressMask;
    trail.Add(address, value);
    return value;
  };
  // Most code uses that register for other things, so it is read only when a rule needs it.
  uintptr_t frame_place = 0;
  const auto read_frame = [&] {
    return frame_place != 0 ? read(frame_place) : trail.frame = frame;
  };
  size_t count = 0;
  for (uintptr_t pc = trail.pc, stack = trail.stack; count < addresses_.size() && pc != 0;) {
    addresses_[count++] = pc;
    const UnwindRule& rule = RuleFor(pc);
    if (rule.base == kNone) break;
    const uintptr_t base = rule.base == kStackPointer ? stack : read_frame();
    const uintptr_t cfa =
        rule.base == kRealigned ? read(base + rule.cfa_offset) : base + rule.cfa_offset;
    if (cfa <= stack) break;
    if (rule.frame_pointer_offset != 0) frame_place = cfa + rule.frame_pointer_offset;
    if (rule.base == kRealigned) frame_place = base;
    pc = read(cfa + rule.return_offset);
    stack = cfa;
  }
  return count;
}

[[gnu::noinline]] StackWalker::Stack StackWalker::Walk() {
  const auto pc = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  const auto stack = reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa());
  const uintptr_t frame = *static_cast<uintptr_t*>(__builtin_frame_address(0));
  const uintptr_t end = FindStackEnd(stack);
  Trails& trails = trails_[Mix(0, stack) % trails_.size()];
  for (Trail& trail : trails.ways) {
    if (trail.stack == stack && trail.pc == pc && trail.Fits(frame, end)) return {{}, trail.id};
  }
  Trail& trail = trails.ways[trails.next++ % trails.ways.size()];
  trail.pc = pc;
  trail.stack = stack;
  trail.frame = trail.last_address = trail.count = 0;
  return {{addresses_.data(), Unwind(trail, frame, end)}, trail.id};
}

void StackWalker::Forget() {
  rules_ = {};
  for (Trails& trails : trails_) {
    for (Trail& trail : trails.ways) trail.stack = 0;
  }
}

#endif

}  // namespace jdbg::recorder
