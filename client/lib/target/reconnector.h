#ifndef JDBG_CLIENT_LIB_TARGET_RECONNECTOR_H_
#define JDBG_CLIENT_LIB_TARGET_RECONNECTOR_H_

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/lib/job/job.h"

namespace jdbg {

// Decides for how long a lost link is tried again, and has one thread try at a time. Each session
// has its own timeout. Any other call has the longest of the live sessions', or else that of the
// last one. Before any session it is zero. Thread-safe.
class Reconnector {
 public:
  // Zero stands for a call that belongs to no session.
  using SessionId = int;

  Reconnector(std::string target, Job job) : target_(std::move(target)), job_(std::move(job)) {}

  SessionId AddSession(absl::Duration timeout);
  // Shortens the session's timeout, even in the middle of its wait.
  void LimitTimeout(SessionId session, absl::Duration limit);
  void RemoveSession(SessionId session);
  // Makes every timeout zero, for good.
  void Disable();

  // Counts the links so far.
  int generation();
  // Returns once the link of that generation has been replaced, by `connect` or by another thread.
  // Cancelled means that it was not tried.
  absl::Status Replace(int lost_generation, SessionId session,
                       const std::function<absl::Status(absl::Duration timeout)>& connect);

 private:
  absl::Duration TimeoutOf(SessionId session) const;

  const std::string target_;
  const Job job_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<SessionId, absl::Duration> timeouts_;
  SessionId last_session_ = 0;
  absl::Duration last_timeout_;
  bool is_disabled_ = false;
  int generation_ = 0;
  bool is_connecting_ = false;
  // These two are of the present loss.
  std::optional<absl::Time> lost_since_;
  absl::Status last_failure_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_TARGET_RECONNECTOR_H_
