#include "agent/sessions/run_timer.h"

#include <algorithm>

#include "absl/strings/str_split.h"

namespace jdbg::agent {
namespace {

constexpr size_t kMaxLineBytes = size_t{64} << 10;
// A program that prints without end waits for its reader nearly all the time. After this much
// output only real stalls are excused, so that its timeout still comes.
constexpr uint64_t kFloodBytes = uint64_t{256} << 20;
constexpr std::chrono::seconds kShortestStall{1};

}  // namespace

RunTimer::RunTimer(const v1::StartSession::Timeout& timeout, Clock::time_point now)
    : seconds_(timeout.seconds()),
      seconds_after_match_(timeout.seconds_after_match()),
      start_(now) {
  for (const std::string& pattern : timeout.patterns()) {
    patterns_.push_back(std::make_unique<RE2>(pattern, RE2::Latin1));
  }
}

void RunTimer::OnOutput(absl::string_view data, Clock::time_point now) {
  output_bytes_ += data.size();
  while (!patterns_.empty() && !data.empty()) {
    const size_t end = data.find('\n');
    line_.append(data.data(), std::min({end, data.size(), kMaxLineBytes - line_.size()}));
    if (end == absl::string_view::npos) return;
    data.remove_prefix(end + 1);
    if (std::ranges::any_of(patterns_,
                            [&](const auto& one) { return RE2::PartialMatch(line_, *one); })) {
      patterns_.clear();
      seconds_ = seconds_after_match_;
      start_ = now;
    }
    line_.clear();
  }
}

void RunTimer::SetWaitingForReader(bool is_waiting, Clock::time_point now) {
  if (is_waiting == waiting_since_.has_value()) return;
  const Clock::duration waited = now - waiting_since_.value_or(now);
  if (output_bytes_ < kFloodBytes || waited >= kShortestStall) start_ += waited;
  waiting_since_ = is_waiting ? std::optional(now) : std::nullopt;
}

std::optional<std::chrono::milliseconds> RunTimer::Left(Clock::time_point now) const {
  if (!(seconds_ > 0) || waiting_since_) return std::nullopt;
  const double left = seconds_ - std::chrono::duration<double>(now - start_).count();
  constexpr double kOneDay = 86'400;
  return std::chrono::ceil<std::chrono::milliseconds>(
      std::chrono::duration<double>(std::clamp(left, 0.0, kOneDay)));
}

void RunTimer::Stop() {
  seconds_ = 0;
  patterns_.clear();
}

}  // namespace jdbg::agent
