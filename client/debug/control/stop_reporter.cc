#include "client/debug/control/stop_reporter.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status.h"
#include "base/subprocess.h"
#include "client/debug/control/breakpoints.h"
#include "client/debug/control/log_message.h"
#include "client/debug/control/message_loop.h"
#include "client/debug/control/output.h"
#include "client/debug/control/run_control.h"
#include "client/debug/inspect/decode.h"
#include "client/debug/inspect/encoder.h"
#include "client/debug/inspect/live_gpu.h"
#include "client/debug/inspect/queries.h"
#include "client/lib/faults/check_finding.h"
#include "client/lib/faults/explanation_view.h"
#include "client/lib/faults/fault_explainer.h"
#include "client/lib/faults/gpu_state.h"
#include "client/lib/faults/source_finder.h"
#include "client/lib/job/style.h"
#include "client/lib/mi/channel.h"
#include "client/lib/mi/record.h"
#include "client/lib/symbols/disassembler.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

int ExitCodeOf(const Stop& stop) {
  for (int signal = 1; signal < SIGRTMIN; ++signal) {
    const char* name = sigabbrev_np(signal);
    if (name != nullptr && stop.signal == absl::StrCat("SIG", name)) {
      return ExitStatus{.signal = signal}.ShellCode();
    }
  }
  return stop.signal.empty() ? stop.exit_code : ExitStatus{.signal = SIGRTMIN}.ShellCode();
}

bool IsCrash(const Stop& stop) {
  static const LazyRE2 kFatal = {"SIG(?:SEGV|ABRT|BUS|FPE|ILL)"};
  return stop.reason == Stop::Reason::kSignal && !stop.gpu_thread &&
         RE2::FullMatch(stop.signal, *kFatal);
}

v1::Stopped::Reason ReasonOf(const Stop& stop) {
  switch (stop.reason) {
    case Stop::Reason::kApiError:
      return v1::Stopped::API_ERROR;
    case Stop::Reason::kBreakpoint:
      return v1::Stopped::BREAKPOINT;
    case Stop::Reason::kStep:
      return v1::Stopped::STEP;
    case Stop::Reason::kSignal:
      return stop.is_interrupt() ? v1::Stopped::PAUSE : v1::Stopped::SIGNAL;
    default:
      return v1::Stopped::OTHER;
  }
}

}  // namespace

bool StopReporter::IsWaitingForReader() const {
  return core_.events().is_full() && !core_.run().wants_pause() &&
         core_.breakpoints().IsLogPoint(core_.run().stop().breakpoint);
}

bool StopReporter::Settle() {
  const MessageLoop::Shield shield(core_.loop());
  const auto is_due = [this] {
    return core_.run().state() == RunControl::State::kUndecided && !IsWaitingForReader();
  };
  if (is_due()) Decide();
  for (v1::Breakpoint& changed : core_.breakpoints().TakeChanges()) {
    v1::DebugEvent event;
    *event.mutable_breakpoint() = std::move(changed);
    core_.Send(std::move(event));
  }
  return is_due();
}

absl::Status StopReporter::WaitForReportedStop() {
  RunControl& run = core_.run();
  while (run.state() != RunControl::State::kStopped) {
    RETURN_IF_ERROR(
        core_.loop().WaitUntil([&] { return !run.is_running() && !IsWaitingForReader(); }));
    Settle();
  }
  return absl::OkStatus();
}

void StopReporter::Decide() {
  RunControl& run = core_.run();
  const uint64_t moves = run.moves();
  Stop stop = run.stop();
  const bool was_looking = core_.far_thread().is_active();
  const bool is_on_the_way = core_.launch_stops().Handle(stop) || core_.far_thread().Handle(stop);
  // Its hits were those of jdbg's own breakpoint.
  if (was_looking && !core_.far_thread().is_active()) core_.store().ForgetHits();
  const Breakpoints::Hits hits = core_.breakpoints().TakeHits(stop.breakpoint);
  const bool is_log_point = !hits.log_messages.empty() && hits.stopper == 0;
  // The user's pause may share an interrupt with jdbg's own.
  const bool is_pause = run.stop().is_interrupt() && run.wants_pause();
  const bool is_hidden = is_log_point || is_on_the_way || (run.is_own_stop() && !is_pause);
  // An editor shows a pause by itself.
  if (is_pause && !core_.output().shows_stops()) core_.output().Drop();
  if (!is_hidden) {
    core_.compiled().BeforeReport(stop);
    core_.output().Release();
  }
  for (const std::string& message : hits.log_messages) WriteLogMessage(message);
  // They run after the debugger has told of the stop, and may resume the program.
  if (hits.has_commands && run.moves() == moves) core_.channel().Sync().IgnoreError();
  if (run.moves() != moves) return;
  const bool follows = is_on_the_way && core_.far_thread().is_following();
  if (is_hidden && run.GoOn(follows ? Motion::kStepOver : Motion::kContinue)) return;
  if (is_hidden) stop = run.stop();
  if (!is_hidden && stop.breakpoint != 0 && stop.breakpoint != hits.stopper) {
    stop.breakpoint = hits.stopper;
    core_.output().Show(
        absl::StrCat("It has stopped for breakpoint or watchpoint ", hits.stopper, ".\n"));
  } else if (is_hidden && stop.is_interrupt() && !run.wants_pause()) {
    core_.output().Warn(
        absl::StrCat(is_log_point ? "A log point" : "The change of breakpoints",
                     " has paused the program, and jdbg cannot restart that command.\n"));
  }
  Report(stop, is_hidden);
}

void StopReporter::WriteLogMessage(const std::string& message) {
  const LogMessage parsed = LogMessage::Parse(message);
  std::vector<std::string> values;
  for (const std::string& expression : parsed.expressions) {
    const Breakpoints::QuietLogPoints quiet(core_.breakpoints(), expression);
    absl::StatusOr<std::string> value = core_.pointers().Reach(expression);
    if (value.ok()) value = EvaluateToText(core_.channel(), *value);
    values.push_back(value.value_or(absl::StrCat("<", value.status().message(), ">")));
  }
  core_.output().Show(parsed.Format(values));
}

void StopReporter::Report(const Stop& stop, bool needs_place) {
  RunControl& run = core_.run();
  Output& output = core_.output();
  const bool has_left_process = run.has_left_process();
  const uint64_t moves = run.moves();
  output.Release();
  core_.far_thread().End();
  core_.slow_conditions().End();
  const bool is_in_launch_call = core_.launch_stops().BeforeReport(stop);
  needs_place |= LoadSymbols(stop);
  if (!has_left_process) core_.advisor().ReviewStop(stop);
  // At the console, the command fails with it.
  if (!output.shows_stops()) output.Warn(core_.backend().TakeKnownFailure());
  if (needs_place && output.shows_stops()) output.Warn(ShowFrame(0));
  if (stop.reason == Stop::Reason::kApiError || is_in_launch_call || IsCrash(stop))
    output.Warn(SelectUsersFrame());

  const std::optional<v1::Explanation> explanation =
      is_in_launch_call ? std::nullopt : ExplainStop(stop);
  if (explanation) {
    Present(*explanation);
  } else if (stop.gpu_thread) {
    NameThread(*stop.gpu_thread);
  }
  v1::Stopped::Reason reason = ReasonOf(stop);
  if (stop.breakpoint != 0 && stop.breakpoint == entry_breakpoint_) {
    reason = v1::Stopped::ENTRY;
    core_.channel().Post(mi::ConsoleRequest(absl::StrCat("delete ", stop.breakpoint)));
  }
  const bool has_exited = stop.reason == Stop::Reason::kExited;
  absl::Status refreshed;
  if (has_exited) {
    core_.inspector().Clear();
    fault_.reset();
  } else if (!output.shows_stops()) {
    refreshed = core_.inspector().Refresh(explanation ? std::nullopt : stop.gpu_thread);
  }
  // A breakpoint's own commands may have resumed the program.
  if (run.moves() != moves) return;
  output.Warn(refreshed);
  last_reason_ = stop.reason;
  run.AcceptStop();
  core_.ShowRunning(false);
  // A session that is ending has no news but that of an exit.
  if (!has_exited && core_.loop().is_closed()) return;

  v1::DebugEvent event;
  if (has_exited) {
    event.mutable_exited()->set_code(ExitCodeOf(stop));
  } else {
    v1::Stopped& stopped = *event.mutable_stopped() = Describe(reason, explanation);
    if (reason == v1::Stopped::BREAKPOINT) stopped.set_breakpoint_id(stop.breakpoint);
    if (stopped.description().empty() && reason != v1::Stopped::PAUSE)
      stopped.set_description(stop.signal);
  }
  core_.Send(std::move(event));
}

void StopReporter::NameThread(const GpuThread& thread) {
  Output& output = core_.output();
  if (!output.shows_stops()) return;
  const std::string text =
      absl::StrCat("[GPU block ", faults::FormatIndex(Encode(thread.block)), ", thread ",
                   faults::FormatIndex(Encode(thread.thread)), "]");
  output.Show(text + "\n", output.paint()(Style::kFaint, text) + "\n");
}

bool StopReporter::LoadSymbols(const Stop& stop) {
  if (stop.reason == Stop::Reason::kExited || stop.gpu_thread) return false;
  const bool has_small = core_.libraries().LoadSmall();
  return (core_.libraries().LoadForStack() || has_small) && stop.frame &&
         stop.frame->function == "??";
}

std::optional<v1::Explanation> StopReporter::ExplainStop(const Stop& stop) {
  if (!IsGpuFault(stop)) {
    const bool may_be_finding = stop.reason == Stop::Reason::kSignal && stop.signal == "SIGTRAP";
    return may_be_finding ? ExplainFinding() : std::nullopt;
  }
  const absl::StatusOr<v1::Explanation> explained = Explain(stop);
  core_.output().Warn(explained.status());
  if (!explained.ok()) return std::nullopt;
  const std::optional<std::string> doubt =
      core_.slow_conditions().DoubtException(explained->fault());
  if (!doubt) return *explained;
  core_.output().Warn(*doubt);
  return std::nullopt;
}

bool StopReporter::StepOffProbe(Motion motion) {
  const std::optional<SourceLocation> probe = core_.compiled().probe_of_stop();
  RunControl& run = core_.run();
  if (!probe || (motion != Motion::kStepOver && motion != Motion::kStepInto) || run.is_running())
    return false;
  const MessageLoop::Shield shield(core_.loop());
  run.ExpectOwnStops(this, true);
  run.SetIntent(motion, {});
  // Only the console's own command prints the new line.
  const char* const command = motion == Motion::kStepOver ? "next &" : "step &";
  const absl::Status status =
      core_.channel()
          .Call(core_.output().shows_stops() ? mi::ConsoleRequest(command) : RequestFor(motion))
          .status();
  core_.output().Hold();
  if (status.ok()) run.WaitForStop().IgnoreError();
  run.ExpectOwnStops(this, false);
  const Stop& stop = run.stop();
  const bool is_in_line = run.state() == RunControl::State::kUndecided &&
                          stop.reason == Stop::Reason::kStep && stop.frame && stop.frame->source &&
                          stop.frame->source->line == probe->line;
  if (!is_in_line) return status.ok();
  core_.output().Drop();
  core_.compiled().BeforeReport(stop);
  run.AcceptStop();
  return false;
}

void StopReporter::ReportFocus() {
  v1::DebugEvent event;
  *event.mutable_stopped() = Describe(v1::Stopped::FOCUS);
  core_.Send(std::move(event));
}

v1::Stopped StopReporter::Describe(v1::Stopped::Reason reason,
                                   const std::optional<v1::Explanation>& explanation) {
  v1::Stopped stopped;
  stopped.set_reason(reason);
  *stopped.mutable_thread() = Encode(core_.inspector().focus().thread);
  // The user may come back to the thread that faulted.
  if (reason != v1::Stopped::FOCUS) fault_.reset();
  if (!explanation) return stopped;
  *stopped.mutable_explanation() = *explanation;
  stopped.set_explanation_text(faults::FormatExplanation(*explanation, Painter(false)));
  if (explanation->has_fault()) {
    fault_ = explanation->fault();
    faulted_thread_ = core_.inspector().focus().thread;
    stopped.set_reason(v1::Stopped::GPU_FAULT);
    stopped.set_description(faults::FormatTitle(*fault_));
  }
  return stopped;
}

absl::StatusOr<v1::Explanation> StopReporter::Explain(const Stop& stop) {
  LiveGpu gpu(core_.channel(), core_.file_reader());
  ASSIGN_OR_RETURN(const faults::Warp warp, gpu.FaultedWarp(stop));
  v1::Explanation explanation;
  const faults::SourceFinder sources(core_.sources().map());
  const SpareDisassembler spare(std::bind_front(&Backend::Disassemble, &core_.backend()));
  faults::ExplainFault(gpu, {warp}, sources, explanation);
  core_.backend().AddLaunch(core_.run().pid(), sources, explanation);
  return explanation;
}

// That is how the recorder's checks stop the program.
std::optional<v1::Explanation> StopReporter::ExplainFinding() {
  v1::Explanation explanation;
  core_.backend().AddLaunch(core_.run().pid(), faults::SourceFinder(core_.sources().map()),
                            explanation);
  return faults::IsCheckFinding(explanation.fault()) ? std::optional(explanation) : std::nullopt;
}

void StopReporter::Present(const v1::Explanation& explanation) {
  Output& output = core_.output();
  const auto format = [&](const Painter& paint) {
    return "\n" + faults::FormatExplanation(explanation, paint) + "\n";
  };
  if (output.shows_stops()) output.Show(format(Painter(false)), format(output.paint()));
  output.Warn(faults::IsCheckFinding(explanation.fault()) ? SelectUsersFrame()
                                                          : FocusOn(explanation.fault()));
}

absl::Status StopReporter::FocusOn(const v1::Fault& fault) {
  if (!fault.has_thread()) return absl::OkStatus();
  mi::Channel& channel = core_.channel();
  RETURN_IF_ERROR(
      channel.Call(FocusRequest({DecodeDim3(fault.block()), DecodeDim3(fault.thread())})).status());
  // The warp has run on, perhaps into a helper that has no variables.
  constexpr int kFramesSearched = 16;
  ASSIGN_OR_RETURN(const std::vector<Frame> frames, Backtrace(channel, kFramesSearched));
  const auto frame = std::ranges::find_if(frames, [&](const Frame& one) {
    return one.source &&
           Path(one.source->file).filename() == Path(fault.location().file()).filename();
  });
  return ShowFrame(frame == frames.end() ? 0 : frame - frames.begin());
}

// The stop itself is deep in a library, perhaps under what nvcc wrote to launch a kernel.
absl::Status StopReporter::SelectUsersFrame() {
  constexpr int kFramesSearched = 100;
  ASSIGN_OR_RETURN(const std::vector<Frame> frames, Backtrace(core_.channel(), kFramesSearched));
  for (int i = 0; i < std::ssize(frames); ++i) {
    if (!IsUsersFrame(frames[i]) ||
        (i > 0 && absl::StrContains(frames[i - 1].function, "__device_stub_")))
      continue;
    return i == 0 ? absl::OkStatus() : ShowFrame(i);
  }
  return absl::OkStatus();
}

absl::Status StopReporter::ShowFrame(int64_t level) {
  return core_.channel().Type({absl::StrCat("frame ", level)});
}

}  // namespace jdbg::debug
