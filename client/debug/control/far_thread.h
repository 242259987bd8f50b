#ifndef JDBG_CLIENT_DEBUG_CONTROL_FAR_THREAD_H_
#define JDBG_CLIENT_DEBUG_CONTROL_FAR_THREAD_H_

#include <optional>

#include "absl/time/time.h"
#include "client/debug/control/breakpoint_store.h"
#include "client/debug/control/step.h"
#include "client/debug/control/thread_choice.h"

namespace jdbg::debug {

class Core;

// Reaches one thread of a large kernel that has no compiled condition.
//
// cuda-gdb would step each warp over the breakpoint. Instead, two plain breakpoints take turns: one
// at the line, and one at the kernel's first instruction. All the blocks on the GPU gather at the
// one that is on, and leave it freely once it is off. So no block gets past both unseen, and none
// is stepped. While the wanted thread is on the GPU, and not at the line, its warp alone is
// stepped. cuda-gdb's own way is the last resort, since it can raise a false exception.
class FarThread {
 public:
  explicit FarThread(Core& core) : core_(core) {}

  // Before the program starts or continues.
  void Begin();
  // Returns whether it has resumed the program in place of a `continue`.
  bool Resume(Motion motion);
  // Returns whether the stop is only one on the way. If it finds the thread, it changes `stop`.
  bool Handle(Stop& stop);
  // Before a stop is reported.
  void End();

  // The program starts anew.
  void Forget() { arrived_.reset(); }

  // Whether to go on from a stop on the way with a step.
  bool is_following() const { return phase_ == Phase::kFollowing; }
  bool is_active() const { return wanted_.has_value(); }

 private:
  enum class Phase { kAtLine, kAtEntry, kFollowing, kDebuggersWay };
  // With kOnItsWay, the thread has the focus.
  enum class Whereabouts { kAbsent, kAtLine, kOnItsWay, kUnknown };

  Whereabouts Look(const Stop& stop, GpuThread& thread);
  Phase PhaseAfterArrival(const GpuThread& thread);
  Phase Follow();
  bool SetEntryBreakpoint();
  void Enter(Phase phase);
  void ShowProgress(const Stop& stop);
  void Report(const GpuThread& thread, Stop& stop);
  int Insert(const std::string& location);

  Core& core_;
  std::optional<BreakpointState> wanted_;
  std::optional<ThreadChoice> choice_;
  // jdbg's own.
  int at_line_ = 0;
  int at_entry_ = 0;
  std::string entry_;
  Phase phase_ = Phase::kAtLine;
  // Where the line's breakpoint was last hit.
  std::string line_address_;
  // The wanted thread, if the last stop was in it. It has yet to leave the line.
  std::optional<GpuThread> arrived_;
  bool wants_one_thread_ = false;
  absl::Time end_of_following_;
  absl::Time next_progress_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_FAR_THREAD_H_
