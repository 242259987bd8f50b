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

  // Call it just before the step is sent. Its questions add no round trip.
  Step(mi::Channel& channel, Motion motion, int thread);

  void OnRecord(const mi::Record& record);
  // Whether the stop only ends a return that Restart has asked for.
  bool IsOnTheWay(const Stop& stop) const {
    return is_returning_ && stop.reason == Stop::Reason::kStep;
  }
  Outcome Restart();

 private:
  bool IsAtOrigin(const Frame& frame) const;
  Outcome Send(const std::vector<std::string>& requests);

  mi::Channel& channel_;
  const Motion motion_;
  const int thread_;
  const uint64_t first_token_;
  // The frame that steps, and how many frames there are from it outwards.
  std::optional<Frame> origin_;
  int depth_ = 0;
  bool is_returning_ = false;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_STEP_H_
