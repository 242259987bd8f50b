#include "client/debug/session/controller.h"

#include <functional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/backend/backend.h"
#include "client/debug/commands/command_text.h"
#include "client/debug/commands/dispatch.h"
#include "client/debug/commands/gpu_commands.h"
#include "client/debug/commands/init_commands.h"
#include "client/debug/commands/source_view.h"
#include "client/debug/control/event_queue.h"
#include "client/debug/control/message_loop.h"
#include "client/debug/control/output.h"
#include "client/debug/control/run_control.h"
#include "client/debug/control/startup.h"
#include "client/debug/inspect/encoder.h"
#include "client/debug/inspect/queries.h"
#include "client/debug/inspect/types.h"
#include "client/debug/session/reader.h"
#include "client/lib/mi/channel.h"
#include "proto/fields.h"

namespace jdbg::debug {
namespace {

absl::StatusOr<Motion> DecodeMotion(v1::ResumeRequest::Motion motion) {
  switch (motion) {
    case v1::ResumeRequest::CONTINUE:
      return Motion::kContinue;
    case v1::ResumeRequest::RUN:
      return Motion::kRun;
    case v1::ResumeRequest::STEP_OVER:
      return Motion::kStepOver;
    case v1::ResumeRequest::STEP_INTO:
      return Motion::kStepInto;
    case v1::ResumeRequest::STEP_OUT:
      return Motion::kStepOut;
    case v1::ResumeRequest::STEP_INSTRUCTION:
      return Motion::kStepInstruction;
    case v1::ResumeRequest::STEP_OVER_INSTRUCTION:
      return Motion::kStepOverInstruction;
    default:
      return absl::InvalidArgumentError(
          absl::StrCat("there is no motion ", motion, "\nSee ResumeRequest in debug.proto."));
  }
}

}  // namespace

Controller::Controller(Core& core, StopReporter& stops, const SessionPlan& plan,
                       TerminalLender lend_terminal)
    : core_(core),
      stops_(stops),
      plan_(plan),
      context_{core, stops, plan.folder, std::move(lend_terminal)} {
  core.output().SetSourceViewer(std::bind_front(&SourceView::ShowLine, &context_.source));
  context_.is_at_start = core.subject().kind == Subject::Kind::kChild;
}

absl::StatusOr<v1::StartResponse> Controller::Start(const std::vector<std::string>& commands) {
  RETURN_IF_ERROR(StartUp(core_));
  stops_.Settle();
  if (plan_.explanation)
    AttachToLog(core_.backend().dump_path(), plan_.explanation->SerializeAsString());
  const std::optional<v1::Explanation> explanation =
      plan_.explanation ? plan_.explanation : core_.backend().LoggedExplanation();
  RunInitCommands(context_, plan_);
  if (explanation) stops_.Present(*explanation);
  if (core_.subject().kind == Subject::Kind::kCpuDump)
    core_.output().Warn(stops_.SelectUsersFrame());
  for (const std::string& command : commands) {
    RETURN_IF_ERROR(
        WithContext(RunText(command, /*waits=*/true), command.substr(0, command.find('\n'))));
  }
  v1::StartResponse response;
  response.set_placement(
      std::string(absl::StripAsciiWhitespace(core_.backend().DescribePlacement())));
  response.set_is_cuda(core_.subject().is_cuda);
  response.set_is_running(core_.run().is_running());
  const bool has_stack =
      core_.subject().is_dump() || (core_.run().pid() != 0 && !context_.is_at_start);
  if (has_stack && !response.is_running() && !core_.output().shows_stops()) {
    RETURN_IF_ERROR(core_.inspector().Refresh());
    *response.mutable_stopped() = stops_.Describe(v1::Stopped::ENTRY, explanation);
  }
  core_.BeginEvents();
  return response;
}

absl::StatusOr<v1::SetBreakpointsResponse> Controller::SetBreakpoints(
    const v1::SetBreakpointsRequest& request) {
  v1::SetBreakpointsRequest here = request;
  if (!request.file().empty()) here.set_file(plan_.folder / request.file());
  absl::StatusOr<v1::SetBreakpointsResponse> response = core_.breakpoints().Replace(here, [&] {
    core_.far_thread().End();
    core_.libraries().LoadAll();
  });
  // It may be paused only for this.
  if (core_.run().state() == RunControl::State::kUndecided)
    core_.PrepareToResume(/*is_step=*/false);
  if (!core_.run().is_running()) core_.advisor().ReviewNew();
  return response;
}

absl::Status Controller::SetCudaStops(const v1::CudaStops& stops) {
  // What a command has set stays, until the editor changes its mind.
  if (stops.on_kernel_launch() != cuda_stops_.on_kernel_launch()) {
    RETURN_IF_ERROR(BreakOnLaunch(core_, stops.on_kernel_launch()));
    cuda_stops_.set_on_kernel_launch(stops.on_kernel_launch());
  }
  if (stops.on_api_error() != cuda_stops_.on_api_error()) {
    RETURN_IF_ERROR(BreakOnApiError(core_, stops.on_api_error()));
    cuda_stops_.set_on_api_error(stops.on_api_error());
  }
  return absl::OkStatus();
}

absl::Status Controller::Resume(const v1::ResumeRequest& request) {
  ASSIGN_OR_RETURN(const Motion motion, DecodeMotion(request.motion()));
  if (core_.subject().is_dump()) return absl::FailedPreconditionError("A dump cannot run or step.");
  if (motion == Motion::kRun) {
    if (std::exchange(stops_at_entry_, false)) {
      ASSIGN_OR_RETURN(const int number, core_.breakpoints().Set({"break main"}));
      stops_.SetEntryBreakpoint(number);
    }
    // The command also loads a program that has been deployed again.
    return RunInDebugger(context_, {"run &"});
  }
  context_.is_at_start = false;
  const ThreadRef thread = Decode(request.thread(), core_.inspector().focus().thread);
  if (motion != Motion::kContinue) RETURN_IF_ERROR(core_.inspector().Select({thread}));
  core_.PrepareToResume(motion != Motion::kContinue);
  if (stops_.StepOffProbe(motion) || core_.far_thread().Resume(motion)) return absl::OkStatus();
  return core_.run().Resume(motion, thread);
}

absl::Status Controller::Focus(const v1::ThreadId& thread) {
  Inspector& inspector = core_.inspector();
  const ThreadRef wanted = Decode(thread, inspector.focus().thread);
  RETURN_IF_ERROR(inspector.Select({wanted}));
  const MessageLoop::Shield shield(core_.loop());
  RETURN_IF_ERROR(inspector.Refresh(wanted.gpu));
  stops_.ReportFocus();
  return absl::OkStatus();
}

absl::StatusOr<v1::CommandResponse> Controller::Execute(const v1::CommandRequest& request) {
  if (absl::StripAsciiWhitespace(request.command()).empty())
    return absl::InvalidArgumentError("The command is empty.");
  Output& output = core_.output();
  // At the console, the debugger's own focus is the user's.
  const bool has_own_focus = !output.shows_stops() && !core_.run().is_running();
  const FrameRef frame = FrameOf(request, core_.inspector().focus());
  const uint64_t moves = core_.run().moves();
  if (has_own_focus) {
    RETURN_IF_ERROR(core_.inspector().Select(frame));
    if (const std::pair view(moves, frame); std::exchange(viewed_, view) != view)
      context_.source.ForgetPlace();
  }

  output.BeginCapture();
  const absl::Status status = RunText(request.command(), request.wait());
  v1::CommandResponse response;
  response.set_output(output.EndCapture());
  if (context_.exit_code) response.set_exit_code(*context_.exit_code);
  if (has_own_focus && core_.run().moves() == moves && !core_.loop().is_closed())
    FollowFocus(frame, !request.has_frame());
  if (status.ok()) return response;
  if (!response.output().empty())
    core_.events().Add(Text{Text::Source::kDebugger, response.output()});
  return status;
}

absl::Status Controller::RunText(const std::string& text, bool waits) {
  const LineSource lines = LinesOf(SplitLines(text));
  std::vector<std::vector<std::string>> commands;
  do {
    ASSIGN_OR_RETURN(commands.emplace_back(), ReadCommand(lines));
  } while (!commands.back().empty());
  commands.pop_back();
  for (const std::vector<std::string>& command : commands) {
    context_.waits = waits || &command != &commands.back();
    RETURN_IF_ERROR(RunOneCommand(context_, command));
  }
  return absl::OkStatus();
}

void Controller::FollowFocus(const FrameRef& before, bool keeps_level) {
  const MessageLoop::Shield shield(core_.loop());
  Inspector& inspector = core_.inspector();
  const FrameRef now = inspector.QueryFocus();
  if (now.thread.empty()) return;
  if (now.thread == before.thread) {
    if (keeps_level) inspector.SetFocus(now);
  } else if (inspector.Refresh(now.thread.gpu).ok()) {
    stops_.ReportFocus();
  }
}

absl::StatusOr<v1::Completions> Controller::Complete(const v1::CommandRequest& request) {
  if (!core_.run().is_running())
    RETURN_IF_ERROR(core_.inspector().Select(FrameOf(request, core_.inspector().focus())));
  ASSIGN_OR_RETURN(const std::vector<std::string> lines,
                   CompleteCommand(context_, request.command()));
  v1::Completions completions;
  *completions.mutable_lines() = ToField(lines);
  return completions;
}

void Controller::OnCancel() {
  if (context_.is_waiting) core_.run().Pause();
}

void Controller::UndoInterruptedCall() {
  RunControl& run = core_.run();
  if (run.state() != RunControl::State::kUndecided || !run.stop().is_interrupt()) return;
  const MessageLoop::Shield shield(core_.loop());
  // With a process that was attached to, the debugger has done that by itself.
  if (core_.subject().is_attached || AbandonCall(core_.channel()).ok()) run.AcceptStop();
}

}  // namespace jdbg::debug
