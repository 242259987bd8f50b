#ifndef JDBG_CLIENT_DEBUG_CONTROL_FAR_THREAD_H_
#define JDBG_CLIENT_DEBUG_CONTROL_FAR_THREAD_H_

#include <optional>

#include "absl/time/time.h"
#include "client/debug/control/breakpoint_store.h"
#include "client/debug/control/thread_choice.h"

namespace jdbg::debug {

class Core;

// Reaches one thread of a large kernel that has no compiled condition.
//
// cuda-gdb would step each warp over the breakpoint. Instead, two plain breakpoints take turns: one
// at the line, and one at the kernel's first instruction. All the blocks on the GPU gather at the
// one that is on, and leave it freely once it is off. So no block gets past both unseen, and none
// is stepped. Only while the wanted block is there, and not at the line, does cuda-gdb do it its
// way.
class FarThread {
 public:
  explicit FarThread(Core& core) : core_(core) {}

  // Before the program starts or continues.
  void Begin();
  // Returns whether the stop is only one on the way. If it finds the thread, it changes `stop`.
  bool Handle(Stop& stop);
  // Before a stop is reported.
  void End();

  // The program starts anew.
  void Forget() { has_arrived_ = false; }

  bool is_active() const { return wanted_.has_value(); }

 private:
  enum class Phase { kAtLine, kAtEntry, kDebuggersWay };
  enum class Whereabouts { kAbsent, kAtLine, kElsewhere };

  Whereabouts Look(const Stop& stop, GpuThread& thread);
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
  // The last stop was in the wanted thread, which has yet to leave the line.
  bool has_arrived_ = false;
  absl::Time next_progress_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_FAR_THREAD_H_
