#include "client/debug/control/run_control.h"

#include "absl/cleanup/cleanup.h"
#include "base/clock.h"
#include "base/log.h"
#include "client/debug/inspect/decode.h"
#include "client/debug/inspect/queries.h"

namespace jdbg::debug {
namespace {

// Most steps end by themselves in this time, and so need not be interrupted.
constexpr absl::Duration kTimeForStep = absl::Milliseconds(500);
constexpr absl::Duration kTimeToPause = absl::Seconds(30);
// After running for this long, the program has got any interrupt that was sent before.
constexpr absl::Duration kLateInterruptTime = absl::Seconds(2);

}  // namespace

void RunControl::OnRecord(const mi::Record& record) {
  using Kind = mi::Record::Kind;
  if (step_) step_->OnRecord(record);
  if (record.Is(Kind::kResult, "running") || record.Is(Kind::kExec, "running")) {
    OnRunning();
  } else if (record.Is(Kind::kExec, "stopped")) {
    OnStopped(record.results);
  } else if (record.Is(Kind::kNotify, "thread-selected")) {
    thread_ = record.results["id"].AsInt().value_or(0);
  } else if (record.Is(Kind::kNotify, "thread-group-started")) {
    AdoptProcess(record.results["id"].text, record.results["pid"].AsInt().value_or(0));
  } else if (record.Is(Kind::kNotify, "thread-group-exited")) {
    OnProcessGone(record.results["id"].text);
  } else if (state_ == State::kRunning && record.Is(Kind::kNotify, "breakpoint-modified")) {
    // What was held has turned out to be a dprintf's.
    output_.Release();
  } else if (is_running() && record.kind == Kind::kConsole) {
    const bool begins_stop = record.text.starts_with('\n') || record.text.starts_with("[Switching");
    const bool may_be_hidden =
        expects_log_points_ || !stoppers_.empty() || interrupts_in_flight_ > 0;
    if ((begins_stop && may_be_hidden) || (step_ && step_->is_returning())) output_.Hold();
  }
}

void RunControl::OnRunning() {
  if (is_running()) return;
  // A breakpoint's own commands may have resumed the program, which ends a step.
  if (state_ == State::kUndecided && !is_going_on_ && step_) {
    step_.reset();
    continues_ = true;
  }
  output_.Release();
  state_ = State::kRunning;
  resumed_at_ = MonotonicNow();
  ++moves_;
  if (wants_pause_) Interrupt();
}

void RunControl::OnStopped(const mi::Value& results) {
  if (state_ == State::kRunning && MonotonicNow() - resumed_at_ > kLateInterruptTime)
    interrupts_in_flight_ = 0;
  stop_ = DecodeStop(results);
  const bool is_our_interrupt = stop_.is_interrupt() && interrupts_in_flight_ > 0;
  if (is_our_interrupt) --interrupts_in_flight_;
  // One that finds the program stopped has interrupted a call of the debugger's.
  is_own_stop_ = is_running() && (is_our_interrupt || (step_ && step_->IsOnTheWay(stop_)));
  is_late_interrupt_ = is_our_interrupt;
  // What `display` prints follows the stop.
  if (is_own_stop_) output_.Hold();
  has_left_process_ = false;
  thread_ = stop_.gpu_thread ? 0 : results["thread-id"].AsInt().value_or(thread_);
  state_ = State::kUndecided;
  ++moves_;
}

void RunControl::OnProcessGone(const std::string& group) {
  if (pids_.erase(group) == 0 || !pids_.empty()) return;
  interrupts_in_flight_ = 0;
  if (!channel_.is_typing()) return;
  // If it has exited by itself, the real stop follows.
  stop_ = {.reason = Stop::Reason::kExited};
  is_own_stop_ = false;
  has_left_process_ = true;
  state_ = State::kUndecided;
  ++moves_;
}

void RunControl::SetIntent(std::optional<Motion> motion, const ThreadRef& thread,
                           const std::string& command, const std::string& goal) {
  if (state_ != State::kStopped) return;
  wants_pause_ = false;
  continues_ = motion == Motion::kRun || motion == Motion::kContinue;
  step_.reset();
  const int cpu = thread.empty() ? thread_ : thread.cpu;
  if (motion && !continues_ && cpu != 0) step_.emplace(channel_, *motion, cpu, command, goal);
}

absl::Status RunControl::Resume(Motion motion, const ThreadRef& thread) {
  // Once the request has been sent, the program runs whatever becomes of the caller.
  const MessageLoop::Shield shield(loop_);
  SetIntent(motion, thread);
  return channel_.Call(RequestFor(motion)).status();
}

void RunControl::Pause() {
  // An interrupt of jdbg's own will do.
  const bool has_own_interrupt = state_ == State::kPausing && !wants_pause_;
  if (state_ != State::kStopped || channel_.is_typing()) wants_pause_ = true;
  if (!has_own_interrupt && (is_running() || (state_ == State::kStopped && channel_.is_typing())))
    Interrupt();
}

void RunControl::Interrupt() {
  if (channel_.is_typing()) {
    InterruptDebugger();
  } else {
    ++interrupts_in_flight_;
    channel_.Post("-exec-interrupt", mi::Channel::Text::kPassedOn);
  }
  if (is_running()) state_ = State::kPausing;
}

void RunControl::InterruptDebugger() {
  Log(kLogInterrupt, "SIGINT");
  if (pid() != 0) ++interrupts_in_flight_;
  backend_.Interrupt();
}

absl::Status RunControl::WaitForStop(absl::Duration timeout) {
  return loop_.WaitUntil([this] { return !is_running(); }, timeout);
}

absl::Status RunControl::WhilePaused(const std::function<absl::Status()>& action) {
  const MessageLoop::Shield shield(loop_);
  if (state_ == State::kRunning && !continues_) WaitForStop(kTimeForStep).IgnoreError();
  if (state_ == State::kRunning) Interrupt();
  if (const absl::Status paused = WaitForStop(kTimeToPause); !paused.ok()) {
    if (!absl::IsDeadlineExceeded(paused)) return paused;
    state_ = State::kRunning;
    output_.Release();
    return absl::DeadlineExceededError(
        "The program did not pause for that. See `info handle SIGINT`: it must stop the program.");
  }
  if (state_ == State::kUndecided && is_own_stop_ && !wants_pause_) output_.Drop();
  // Whoever decides on the stop resumes the program.
  return action();
}

bool RunControl::GoOn(Motion motion) {
  output_.Drop();
  is_going_on_ = true;
  const absl::Cleanup done = [this] { is_going_on_ = false; };
  Step::Outcome outcome = Step::Outcome::kIsLost;
  if (!wants_pause_ && step_) outcome = step_->Restart();
  if (!wants_pause_ && continues_ && channel_.Call(RequestFor(motion)).ok()) return true;
  if (outcome == Step::Outcome::kRuns) return true;
  const bool has_arrived = outcome == Step::Outcome::kHasArrived;
  stop_.reason = has_arrived ? Stop::Reason::kStep : Stop::Reason::kSignal;
  stop_.signal = has_arrived ? "" : "SIGINT";
  stop_.breakpoint = 0;
  if (has_arrived) stop_.gpu_thread.reset();
  return false;
}

bool RunControl::UndoCallThatLateInterruptHit() {
  const MessageLoop::Shield shield(loop_);
  if (state_ != State::kUndecided || !is_late_interrupt_ || wants_pause_ ||
      !IsInsideCall(channel_) || !AbandonCall(channel_).ok())
    return false;
  output_.Drop();
  AcceptStop();
  return true;
}

void RunControl::AcceptStop() {
  output_.Release();
  state_ = State::kStopped;
  wants_pause_ = false;
  continues_ = true;
  step_.reset();
}

}  // namespace jdbg::debug
