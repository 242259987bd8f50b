#ifndef JDBG_CLIENT_DEBUG_CONTROL_SLOW_CONDITIONS_H_
#define JDBG_CLIENT_DEBUG_CONTROL_SLOW_CONDITIONS_H_

#include <optional>
#include <set>

#include "absl/time/time.h"
#include "client/debug/control/breakpoint_store.h"
#include "client/debug/control/ticker.h"

namespace jdbg::debug {

class Core;

// Tells the user of the conditions that cuda-gdb tests in a kernel, one warp at a time.
class SlowConditions {
 public:
  explicit SlowConditions(Core& core) : core_(core) {}

  // Before the program starts or continues.
  void Begin();
  // For one that is turned on while the program runs.
  void Add(int number);
  // Before a stop is reported.
  void End() { ticker_.reset(); }

  // While cuda-gdb steps warps over such a breakpoint, it can raise an exception there by itself.
  // Returns what to say if this may be one.
  std::optional<std::string> DoubtException(const v1::Fault& fault) const;

 private:
  bool MayBeInKernel(const BreakpointState& state);
  std::string Advice() const;
  void NoteSlowPause(absl::Duration time);
  void OnTick();

  Core& core_;
  // In the latest resume.
  std::vector<int> numbers_;
  std::set<int> advised_;
  absl::Time start_;
  absl::Duration next_message_;
  // Infinite once the user has been told of the wait.
  std::optional<absl::Duration> pause_began_;
  std::optional<Ticker> ticker_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_SLOW_CONDITIONS_H_
