#ifndef JDBG_CLIENT_DEBUG_CONTROL_STEP_H_
#define JDBG_CLIENT_DEBUG_CONTROL_STEP_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/debug/inspect/types.h"
#include "client/lib/mi/channel.h"
#include "client/lib/mi/record.h"

namespace jdbg::debug {

// The MI request.
const char* RequestFor(Motion motion);

// A step of a CPU thread, which remembers where it began. The debugger forgets a step at any stop,
// so after a stop that the user is not shown, this restarts it.
class Step {
 public:
  enum class Outcome { kRuns, kHasArrived, kIsLost };

  // Call it just before the step is sent. Its questions add no round trip. `command` is how the
  // step was typed, if it was; the debugger then describes its end. `goal` is the location of an
  // `until` or `advance`.
  Step(mi::Channel& channel, Motion motion, int thread, std::string command = "",
       std::string goal = "");

  void OnRecord(const mi::Record& record);
  // Whether the stop only ends a return that Restart has asked for.
  bool IsOnTheWay(const Stop& stop) const;
  bool is_returning() const { return is_returning_; }
  Outcome Restart();

 private:
  bool IsAtOrigin(const Frame& frame) const;
  bool IsAtGoal(const Frame& frame) const;
  std::string Request() const;
  Outcome Send(const std::vector<std::string>& requests);

  mi::Channel& channel_;
  const Motion motion_;
  const int thread_;
  const std::string command_;
  const std::string goal_;
  const uint64_t first_token_;
  // The frame that steps, and how many frames there are from it outwards.
  std::optional<Frame> origin_;
  int depth_ = 0;
  bool is_returning_ = false;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_STEP_H_
