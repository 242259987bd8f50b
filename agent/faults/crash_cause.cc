#include "agent/faults/crash_cause.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

constexpr uint64_t kNullBytes = 64 << 10;
// The kernel keeps this much free below a stack.
constexpr uint64_t kStackGapBytes = 1 << 20;
// A thread's stack has a guard that is no longer than this.
constexpr uint64_t kMaxGuardBytes = 64 << 10;

std::string CauseOfBadAddress(uint64_t address, const std::vector<Mapping>& memory, bool is_tegra) {
  if (address < kNullBytes) return "That is a null pointer, or a field of one.";
  const auto next =
      std::ranges::find_if(memory, [&](const Mapping& mapping) { return address < mapping.end; });
  if (next == memory.end()) return "";
  if (!next->Holds(address)) {
    const bool is_below_stack = next->name == "[stack]" && next->start - address < kStackGapBytes;
    return is_below_stack ? "That is just below the stack, so the stack has overflowed." : "";
  }
  if (absl::StartsWith(next->access, "r-")) return "That memory is read-only.";
  if (!absl::StartsWith(next->access, "---")) return "";
  static const LazyRE2 kGpuMemory = {"nvmap|dmabuf|nvidia"};
  if (is_tegra && RE2::PartialMatch(next->name, *kGpuMemory)) {
    return "Likely cause: the CPU touched managed memory while a kernel ran, which a Jetson does "
           "not allow. Call "
           "cudaDeviceSynchronize first, or attach the memory to a stream with "
           "cudaStreamAttachMemAsync.";
  }
  if (next->end - next->start <= kMaxGuardBytes)
    return "That is the guard of a thread's stack, so that stack has likely overflowed.";
  const bool uses_cuda = std::ranges::any_of(memory, [](const Mapping& mapping) {
    return absl::StrContains(mapping.name, "/libcuda.so");
  });
  return uses_cuda ? "Likely cause: the CPU used a pointer from cudaMalloc. Copy the data with "
                     "cudaMemcpy."
                   : "";
}

}  // namespace

v1::CpuCrash DescribeCrash(const siginfo_t& signal, const std::vector<Mapping>& memory,
                           bool is_tegra) {
  v1::CpuCrash crash;
  crash.set_signal(signal.si_signo);
  const auto address = reinterpret_cast<uintptr_t>(signal.si_addr);
  std::string how;
  if (signal.si_signo == SIGABRT && signal.si_code == SI_TKILL) {
    how = "abort() was called, as by an assert or an uncaught exception";
  } else if (signal.si_code == SI_TKILL) {
    how = "raised by the program itself";
  } else if (signal.si_code <= 0) {
    how = absl::StrCat("sent by process ", signal.si_pid);
  } else if (signal.si_code == SI_KERNEL) {
    how = "the CPU refused the instruction, as it does for a wild pointer";
  } else if (signal.si_signo == SIGSEGV || signal.si_signo == SIGBUS) {
    how = "a bad access at address " + Hex(address);
    crash.set_likely_cause(CauseOfBadAddress(address, memory, is_tegra));
  } else {
    how = signal.si_signo == SIGFPE ? "an arithmetic error, such as a division by zero"
                                    : sigdescr_np(signal.si_signo);
  }
  crash.set_description(absl::StrCat("SIG", sigabbrev_np(signal.si_signo), ", ", how));
  return crash;
}

}  // namespace jdbg::agent
