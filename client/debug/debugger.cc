#include "client/debug/debugger.h"

#include <re2/re2.h>

#include <algorithm>
#include <csignal>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/debug/decode.h"
#include "client/debug/known_failures.h"
#include "client/debug/live_gpu.h"
#include "client/lib/faults/fault_explainer.h"

namespace jdbg::debug {
namespace {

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

}  // namespace

Path Debugger::ScratchPath(const std::string& name) const {
  return Path(session_->opened().scratch_folder()) / name;
}

std::string Debugger::DescribePlacement() const {
  std::string text =
      absl::StrCat(choice_.debugger.path(), " ", choice_.debugger.version(), " runs on ",
                   tunnel_ != nullptr ? "this machine" : "the board", ": ", choice_.reason, "\n");
  if (tunnel_ == nullptr) return text;
  return absl::StrCat(text, "It has made ", Count(tunnel_->requests_made(), "request"), " of ",
                      choice_.server.path(), ", and ", tunnel_->requests_sent(),
                      " crossed the link.\n");
}

absl::Status Debugger::Execute(const std::vector<std::string>& lines) {
  static const LazyRE2 kStart = {R"(^\s*(?:r|ru|run|start|starti)(?:\s|&|$))", RE2::Latin1};
  static const LazyRE2 kPlainRun = {R"(\s*(?:r|ru|run)\s*(&?)\s*)"};
  const std::string& first = lines.front();
  if (RE2::PartialMatch(first, *kStart)) {
    if (std::string background; is_at_start_ && RE2::FullMatch(first, *kPlainRun, &background)) {
      return Execute({"continue " + background});
    }
    if (options_.launch.program.empty() ? !options_.dump : !options_.child.empty()) {
      return absl::FailedPreconditionError(
          "This session did not start the program, so it cannot start it again. Use `continue`.");
    }
    RETURN_IF_ERROR(FollowRedeploy());
  }
  static const LazyRE2 kDetach = {
      R"(\s*(?:det|deta|detac|detach|disconnect)(?:\s+inferiors?.*)?\s*)", RE2::Latin1};
  if (RE2::FullMatch(first, *kDetach) && IsInsideCall()) {
    return absl::FailedPreconditionError(
        "The process is stopped inside a function that you called, and would crash when that "
        "returns. "
        "Use `continue` to finish the call first, or `quit`.");
  }
  absl::Status status =
      ChangesBreakpoints(first) ? WhilePaused([&] { return Dispatch(lines); }) : Dispatch(lines);
  if (const std::string advice = AdviceOn(status.message()); !advice.empty()) {
    status = WithNextStep(status, advice);
  }
  Review();
  const absl::Status known_failure = TakeKnownFailure();
  return known_failure.ok() ? status : known_failure;
}

absl::Status Debugger::TakeKnownFailure() {
  const std::lock_guard lock(mutex_);
  return std::exchange(known_failure_, absl::OkStatus());
}

absl::Status Debugger::Dispatch(const std::vector<std::string>& lines) {
  if (const std::optional<BreakCommand> command = BreakCommand::Parse(lines.front())) {
    return breakpoints_.Set(*command);
  }
  const absl::Status status = TypeAndWait(lines);
  return status.ok() ? status : breakpoints_.ForceCondition(lines.front(), status);
}

absl::Status Debugger::TypeAndWait(const std::vector<std::string>& lines) {
  const bool was_running = is_running();
  RETURN_IF_ERROR(channel_.Type(lines));
  if (was_running || !is_running() ||
      absl::EndsWith(absl::StripTrailingAsciiWhitespace(lines.front()), "&")) {
    return absl::OkStatus();
  }
  // The debugger takes requests again, yet has reported no stop. cuda-gdb does that when it fails
  // in the middle of a step, so ask before waiting.
  ASSIGN_OR_RETURN(const bool runs, HasRunningThread());
  if (runs) return WaitForStop().status();
  const std::lock_guard lock(mutex_);
  if (!std::exchange(running_, false)) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "The debugger broke the command off with that error, and reported no stop. If an autostep "
      "caused it, delete that, and find the fault with `jdbg run` or compute-sanitizer.");
}

absl::StatusOr<bool> Debugger::HasRunningThread() {
  ASSIGN_OR_RETURN(const mi::Value info, channel_.Call("-thread-info"));
  return std::ranges::any_of(info["threads"].items, [](const mi::Value& thread) {
    return thread["state"].text == "running";
  });
}

// Neither a GPU nor a server takes a breakpoint while the program runs.
absl::Status Debugger::WhilePaused(const std::function<absl::Status()>& action) {
  if (!is_running()) return action();
  HoldEvents();
  Interrupt();
  if (!AwaitStop(absl::Seconds(30))) {
    for (Event& event : ReleaseEvents()) Emit(std::move(event));
    return absl::DeadlineExceededError(
        "The program did not pause for that. See `info handle SIGINT`: it must stop the program.");
  }
  std::unique_lock lock(mutex_);
  const bool is_our_pause =
      last_stop_ && last_stop_->signal == "SIGINT" && last_stop_->reason == Stop::Reason::kSignal;
  lock.unlock();
  for (Event& event : ReleaseEvents()) {
    if (!is_our_pause) Emit(std::move(event));
  }
  absl::Status status = action();
  if (!is_our_pause) return status;
  // These need the program stopped too.
  breakpoints_.ReviewNew();
  status.Update(Resume(Motion::kContinue));
  return status;
}

void Debugger::Review() {
  if (end_requested_) return;
  breakpoints_.ReviewNew();
  std::unique_lock lock(mutex_);
  if (!last_stop_ || std::exchange(is_stop_reviewed_, true)) return;
  const Stop stop = *last_stop_;
  lock.unlock();
  breakpoints_.ReviewStop(stop);
  if (stop.signal == "CUDA API ERROR") ShowApiCaller().IgnoreError();
}

// The stop itself is deep in the driver, under the runtime and what nvcc wrote to launch a kernel.
absl::Status Debugger::ShowApiCaller() {
  constexpr int kFramesSearched = 40;
  static const LazyRE2 kToolkit = {R"(/include/(?:crt/|cuda_runtime)|\.stub\.c$)", RE2::Latin1};
  ASSIGN_OR_RETURN(const std::vector<Frame> frames, Backtrace(kFramesSearched));
  for (size_t i = 1; i < frames.size(); ++i) {
    if (frames[i].source && !RE2::PartialMatch(frames[i].source->file, *kToolkit) &&
        !absl::StrContains(frames[i - 1].function, "__device_stub_")) {
      return TypeAndWait({absl::StrCat("frame ", i)});
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Debugger::Capture(const std::string& command) {
  return channel_.Capture(command);
}

absl::StatusOr<std::vector<std::string>> Debugger::Complete(const std::string& partial) {
  // Old gdb lacks -complete.
  ASSIGN_OR_RETURN(const std::string text, Capture("complete " + partial));
  std::vector<std::string> lines = SplitLines(text);
  std::erase_if(lines, [](const std::string& line) {
    return absl::StrContains(line, "*** List may be truncated");
  });
  return lines;
}

absl::StatusOr<Stop> Debugger::RunToStart() {
  if (!choice_.can_stop_in_kernels) {
    RETURN_IF_ERROR(WithNextStep(channel_.Call("-break-insert -t main").status(),
                                 "Set a breakpoint, then type `run`."));
    RETURN_IF_ERROR(Execute({"run"}));
    return WaitForStop();
  }
  RETURN_IF_ERROR(BreakOnLaunch(true));
  absl::Status status = Execute({"run"});
  status.Update(BreakOnLaunch(false));
  RETURN_IF_ERROR(status);
  return WaitForStop();
}

absl::Status Debugger::Resume(Motion motion) {
  if (motion == Motion::kRun && is_at_start_) motion = Motion::kContinue;
  return channel_.Call(RequestFor(motion)).status();
}

absl::StatusOr<Stop> Debugger::WaitForStop() {
  AwaitStop(absl::InfiniteDuration());
  Review();
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(gone_);
  if (!last_stop_) return absl::FailedPreconditionError("The program is not being run.");
  return *last_stop_;
}

void Debugger::Interrupt() {
  if (channel_.is_typing()) {
    session_->Signal(SIGINT);
  } else if (is_running() && is_ready_) {
    channel_.Post("-exec-interrupt");
  }
}

bool Debugger::is_running() const {
  const std::lock_guard lock(mutex_);
  return running_;
}

absl::StatusOr<int> Debugger::InsertBreakpoint(const std::string& location,
                                               const std::string& condition) {
  static const LazyRE2 kThreadChoice = {R"(^\s*(?:block|thread)\s+[\d(]|^\s*$)"};
  const char* joint = RE2::PartialMatch(condition, *kThreadChoice) ? " " : " if ";
  const int before = breakpoints_.book().newest();
  RETURN_IF_ERROR(Execute({absl::StrCat("break ", location, joint, condition)}));
  if (const int number = breakpoints_.book().newest(); number != before) return number;
  return absl::FailedPreconditionError("The debugger set no breakpoint at " + location + ".");
}

absl::Status Debugger::RequireCuda() const {
  if (is_cuda()) return absl::OkStatus();
  return absl::FailedPreconditionError("That needs cuda-gdb, and this is plain gdb.");
}

absl::Status Debugger::BreakOnLaunch(bool is_on) {
  RETURN_IF_ERROR(RequireCuda());
  return WhilePaused([&] {
    return Capture(absl::StrCat("set cuda break_on_launch ", is_on ? "application" : "none"))
        .status();
  });
}

absl::Status Debugger::BreakOnApiError(bool is_on) {
  RETURN_IF_ERROR(RequireCuda());
  return WhilePaused([&] {
    return Capture(absl::StrCat("set cuda api_failures ", is_on ? "stop" : "ignore")).status();
  });
}

absl::StatusOr<std::vector<Frame>> Debugger::Backtrace(int max_frames) {
  ASSIGN_OR_RETURN(const mi::Value results,
                   channel_.Call(absl::StrCat("-stack-list-frames 0 ", max_frames - 1)));
  return DecodeStack(results);
}

absl::StatusOr<std::string> Debugger::Evaluate(const std::string& expression) {
  ASSIGN_OR_RETURN(const mi::Value results, channel_.Call(mi::EvaluationRequest(expression)));
  return results["value"].text;
}

absl::StatusOr<Frame> Debugger::FocusOn(const GpuThread& thread) {
  ASSIGN_OR_RETURN(const mi::Value results, channel_.Call(FocusRequest(thread)));
  return DecodeFrame(results["frame"]);
}

absl::StatusOr<std::optional<v1::Explanation>> Debugger::ExplainNewFault(
    const faults::SourceFinder& sources) {
  std::unique_lock lock(mutex_);
  if (!last_stop_ || !IsGpuFault(*last_stop_) || std::exchange(is_stop_explained_, true))
    return std::nullopt;
  const Stop stop = *last_stop_;
  lock.unlock();
  LiveGpu gpu(channel_, agent());
  ASSIGN_OR_RETURN(const faults::Warp warp, gpu.FaultedWarp(stop));
  v1::Explanation explanation;
  faults::ExplainFault(gpu, {warp}, sources, explanation);
  return explanation;
}

absl::Status Debugger::FocusOn(const v1::Fault& fault) {
  if (!fault.has_thread()) return absl::OkStatus();
  RETURN_IF_ERROR(
      FocusOn(GpuThread{DecodeDim3(fault.block()), DecodeDim3(fault.thread())}).status());
  // The warp has run on, perhaps into a helper that has no variables.
  constexpr int kFramesSearched = 16;
  ASSIGN_OR_RETURN(const std::vector<Frame> frames, Backtrace(kFramesSearched));
  const auto frame = std::ranges::find_if(frames, [&](const Frame& one) {
    return one.source &&
           Path(one.source->file).filename() == Path(fault.location().file()).filename();
  });
  return Execute({absl::StrCat("frame ", frame == frames.end() ? 0 : frame - frames.begin())});
}

absl::StatusOr<SourceLocation> Debugger::Locate(const std::string& location) {
  ASSIGN_OR_RETURN(const std::string text, Capture("info line " + location));
  static const LazyRE2 kLine = {
      R"re(Line (?:number )?(\d+) (?:of|is out of range for) "(.+)"[ .])re", RE2::Latin1};
  SourceLocation found;
  if (RE2::PartialMatch(text, *kLine, &found.line, &found.file)) return found;
  return absl::FailedPreconditionError(absl::StripAsciiWhitespace(text));
}

absl::StatusOr<std::vector<ThreadGroup>> Debugger::GroupThreads() {
  RETURN_IF_ERROR(RequireCuda());
  return debug::GroupThreads(channel_);
}

absl::StatusOr<Comparison> Debugger::CompareThreads(const std::string& expression,
                                                    Neighbours neighbours) {
  RETURN_IF_ERROR(RequireCuda());
  return debug::CompareThreads(channel_, expression, neighbours);
}

absl::StatusOr<ReadArrayResult> Debugger::ReadArray(const ArrayRequest& request) {
  return debug::ReadArray(channel_, agent(), ScratchPath("array"), request);
}

}  // namespace jdbg::debug
