#include "client/debug/control/step.h"

#include <utility>
#include "absl/strings/str_cat.h"
#include "client/debug/inspect/decode.h"
#include "client/debug/inspect/queries.h"

namespace jdbg::debug {
namespace {

// Counting the frames of a deeper stack would make each step slow.
constexpr int kMaxStepDepth = 500;

}  // namespace

const char* RequestFor(Motion motion) {
  switch (motion) {
    case Motion::kRun:
      return "-exec-run";
    case Motion::kContinue:
      return "-exec-continue";
    case Motion::kStepOver:
      return "-exec-next";
    case Motion::kStepInto:
      return "-exec-step";
    case Motion::kStepOut:
      return "-exec-finish";
    case Motion::kStepInstruction:
      return "-exec-step-instruction";
    case Motion::kStepOverInstruction:
      return "-exec-next-instruction";
  }
  return "";
}

Step::Step(mi::Channel& channel, Motion motion, int thread, std::string command, std::string goal)
    : channel_(channel),
      motion_(motion),
      thread_(thread),
      command_(std::move(command)),
      goal_(std::move(goal)),
      first_token_(channel.next_token()) {
  channel.Post(absl::StrCat("-stack-info-depth ", kMaxStepDepth));
  // Only `finish`, `until` and `advance` go by the selected frame.
  channel.Post(motion == Motion::kStepOut || !goal_.empty() ? "-stack-info-frame"
                                                            : "-stack-list-frames 0 0");
}

void Step::OnRecord(const mi::Record& record) {
  if (record.token == first_token_) depth_ = record.results["depth"].AsInt().value_or(0);
  if (record.token != first_token_ + 1 || depth_ == 0 || depth_ >= kMaxStepDepth) return;
  const std::vector<mi::Value>& stack = record.results["stack"].items;
  const mi::Value& frame = stack.empty() ? record.results["frame"] : stack.front();
  if (!frame.Has("addr")) return;
  origin_ = DecodeFrame(frame);
  depth_ -= frame["level"].AsInt().value_or(0);
}

bool Step::IsOnTheWay(const Stop& stop) const {
  if (is_returning_ && stop.reason == Stop::Reason::kStep) return true;
  // On a Jetson, cuda-gdb stops there by mistake when a CUDA call loads a library.
  const bool has_no_cause = stop.reason == Stop::Reason::kStep ||
                            stop.reason == Stop::Reason::kOther || stop.signal == "SIGTRAP";
  return motion_ == Motion::kStepOver && has_no_cause && stop.frame && origin_ &&
         stop.frame->function.ends_with("_dl_catch_exception") && origin_->source &&
         !origin_->function.starts_with("_");
}

bool Step::IsAtOrigin(const Frame& frame) const {
  if (motion_ == Motion::kStepInstruction || motion_ == Motion::kStepOverInstruction)
    return frame.address == origin_->address;
  // With no line, a step goes on until the function returns.
  return !frame.source || !origin_->source || frame.source->line == origin_->source->line;
}

bool Step::IsAtGoal(const Frame& frame) const {
  const absl::StatusOr<SourceLocation> goal = Locate(channel_, goal_);
  if (!goal.ok() || !frame.source) return false;
  return goal_ == frame.function ||
         (goal->line == frame.source->line && goal->file == frame.source->file);
}

std::string Step::Request() const {
  return command_.empty() ? RequestFor(motion_) : mi::ConsoleRequest(command_ + " &");
}

Step::Outcome Step::Restart() {
  is_returning_ = false;
  if (!origin_ || !channel_.Call(absl::StrCat("-thread-select ", thread_)).ok())
    return Outcome::kIsLost;
  const std::vector<Frame> frames =
      Backtrace(channel_, kMaxStepDepth).value_or(std::vector<Frame>());
  if (frames.empty() || std::ssize(frames) >= kMaxStepDepth) return Outcome::kIsLost;
  const int64_t level = std::ssize(frames) - depth_;
  if (level < 0) return Outcome::kHasArrived;
  if (frames[level].function != origin_->function) return Outcome::kIsLost;

  const auto in_frame = [this](int64_t frame, const std::string& request) {
    return Send({absl::StrCat("-stack-select-frame ", frame), request});
  };
  if (!goal_.empty() && IsAtGoal(frames[0])) return Outcome::kHasArrived;
  if (motion_ == Motion::kStepOut || !goal_.empty()) return in_frame(level, Request());
  if (level == 0) return IsAtOrigin(frames[0]) ? Send({Request()}) : Outcome::kHasArrived;
  if (motion_ == Motion::kStepInstruction ||
      (motion_ == Motion::kStepInto && level == 1 && frames[0].source))
    return Outcome::kHasArrived;
  is_returning_ = true;
  // `finish` would add to the user's value history. An inlined call has no address to return to.
  const std::string& address = frames[level].address;
  return address == frames[level - 1].address ? in_frame(level - 1, RequestFor(Motion::kStepOut))
                                              : in_frame(level, "-exec-until *" + address);
}

Step::Outcome Step::Send(const std::vector<std::string>& requests) {
  return channel_.CallAll(requests).back().status.ok() ? Outcome::kRuns : Outcome::kIsLost;
}

}  // namespace jdbg::debug
