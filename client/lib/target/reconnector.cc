#include "client/lib/target/reconnector.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/clock.h"
#include "base/text.h"

namespace jdbg {
namespace {

constexpr absl::Duration kFirstPause = absl::Milliseconds(50);
constexpr absl::Duration kLongestPause = absl::Seconds(2);
// So that the last try too can log in, or learn why it cannot.
constexpr absl::Duration kShortestTry = absl::Seconds(5);

}  // namespace

Reconnector::SessionId Reconnector::AddSession(absl::Duration timeout) {
  const std::lock_guard lock(mutex_);
  timeouts_[++last_session_] = timeout;
  return last_session_;
}

void Reconnector::LimitTimeout(SessionId session, absl::Duration limit) {
  const std::lock_guard lock(mutex_);
  timeouts_[session] = std::min(timeouts_[session], limit);
  changed_.notify_all();
}

void Reconnector::RemoveSession(SessionId session) {
  const std::lock_guard lock(mutex_);
  last_timeout_ = timeouts_.extract(session).mapped();
  changed_.notify_all();
}

void Reconnector::Disable() {
  const std::lock_guard lock(mutex_);
  is_disabled_ = true;
  changed_.notify_all();
}

int Reconnector::generation() {
  const std::lock_guard lock(mutex_);
  return generation_;
}

absl::Duration Reconnector::TimeoutOf(SessionId session) const {
  if (is_disabled_) return absl::ZeroDuration();
  if (session != 0) return timeouts_.at(session);
  absl::Duration longest = timeouts_.empty() ? last_timeout_ : absl::ZeroDuration();
  for (const auto& [other, timeout] : timeouts_) longest = std::max(longest, timeout);
  return longest;
}

absl::Status Reconnector::Replace(int lost_generation, SessionId session,
                                  const std::function<absl::Status(absl::Duration)>& connect) {
  std::unique_lock lock(mutex_);
  if (generation_ != lost_generation) return absl::OkStatus();
  if (TimeoutOf(session) == absl::ZeroDuration()) return absl::CancelledError();
  const std::string loss = absl::StrCat("the link to '", target_, "' was lost");
  if (!lost_since_) {
    lost_since_ = MonotonicNow();
    last_failure_ = absl::UnavailableError("it did not reconnect in time");
    job_.Tell(absl::StrCat(loss, "; reconnecting for up to ",
                           FormatSeconds(absl::ToInt64Seconds(TimeoutOf(session)))));
  }
  const auto is_settled = [&] {
    return generation_ != lost_generation || job_.is_cancelled() ||
           absl::IsUnauthenticated(last_failure_) ||
           MonotonicNow() - *lost_since_ >= TimeoutOf(session);
  };
  for (absl::Duration pause = kFirstPause; !is_settled();
       pause = std::min(2 * pause, kLongestPause)) {
    if (!std::exchange(is_connecting_, true)) {
      const absl::Duration left = *lost_since_ + TimeoutOf(session) - MonotonicNow();
      lock.unlock();
      const absl::Status connected = connect(std::max(left, kShortestTry));
      if (connected.ok()) job_.Tell("the link is back");
      lock.lock();
      is_connecting_ = false;
      last_failure_ = connected;
      if (connected.ok()) {
        ++generation_;
        lost_since_.reset();
      }
      changed_.notify_all();
    }
    changed_.wait_for(lock, job_.stop_token(), absl::ToChronoMilliseconds(pause), is_settled);
  }
  if (generation_ != lost_generation) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat(loss, ": ", last_failure_.message(),
                   "\nWhile its grace time lasts, `jdbg session resume` resumes the session."));
}

}  // namespace jdbg
