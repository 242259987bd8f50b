#ifndef JDBG_AGENT_SESSIONS_RUN_TIMER_H_
#define JDBG_AGENT_SESSIONS_RUN_TIMER_H_

#include <re2/re2.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "jdbg/v1/sessions.pb.h"

namespace jdbg::agent {

// A program's timeout, on the board's monotonic clock. The time in which the program waits for its
// output to be read does not count, so a slow reader or a stalled link cannot fail it.
class RunTimer {
 public:
  using Clock = std::chrono::steady_clock;

  explicit RunTimer(const v1::StartSession::Timeout& timeout, Clock::time_point now = Clock::now());

  void OnOutput(absl::string_view data, Clock::time_point now = Clock::now());
  void SetWaitingForReader(bool is_waiting, Clock::time_point now = Clock::now());

  // Unset while no time runs.
  std::optional<std::chrono::milliseconds> Left(Clock::time_point now = Clock::now()) const;
  // The timeout that applies.
  double seconds() const { return seconds_; }
  void Stop();

 private:
  double seconds_;
  const double seconds_after_match_;
  std::vector<std::unique_ptr<RE2>> patterns_;
  std::string line_;
  uint64_t output_bytes_ = 0;
  Clock::time_point start_;
  std::optional<Clock::time_point> waiting_since_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_RUN_TIMER_H_
