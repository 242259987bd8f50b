// How a Session begins and ends, and the operations that move the program or the focus.

#include "client/frontends/editor/session.h"

#include <re2/re2.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace jdbg::editor {
namespace {

absl::StatusOr<debug::Motion> DecodeMotion(v1::ResumeRequest::Motion motion) {
  switch (motion) {
    case v1::ResumeRequest::CONTINUE:
      return debug::Motion::kContinue;
    case v1::ResumeRequest::RUN:
      return debug::Motion::kRun;
    case v1::ResumeRequest::STEP_OVER:
      return debug::Motion::kStepOver;
    case v1::ResumeRequest::STEP_INTO:
      return debug::Motion::kStepInto;
    case v1::ResumeRequest::STEP_OUT:
      return debug::Motion::kStepOut;
    case v1::ResumeRequest::STEP_INSTRUCTION:
      return debug::Motion::kStepInstruction;
    case v1::ResumeRequest::STEP_OVER_INSTRUCTION:
      return debug::Motion::kStepOverInstruction;
    default:
      return absl::InvalidArgumentError(
          absl::StrCat("there is no motion ", motion, "\nSee ResumeRequest in debug.proto."));
  }
}

// In the foreground, one that resumes the program would keep every other operation waiting.
absl::StatusOr<std::vector<std::string>> LinesOfCommand(const std::string& command) {
  static const LazyRE2 kResumes = {
      R"((?:r|run|start|c|cont|continue|n|next|s|step|ni|nexti|si|stepi|fin|finish|u|until|advance))"
      R"((?:\s.*[^&])?)",
      RE2::Latin1};
  std::vector<std::string> lines = SplitLines(absl::StripAsciiWhitespace(command));
  if (lines.empty()) return absl::InvalidArgumentError("The command is empty.");
  if (RE2::FullMatch(lines.front(), *kResumes)) lines.front() += " &";
  return lines;
}

}  // namespace

Session::Session(debug::SessionPlan plan, EventSink sink)
    : plan_(std::move(plan)),
      sink_(std::move(sink)),
      places_(plan_.source_roots),
      program_text_(v1::DebugEvent::Output::PROGRAM, sink_) {}

absl::StatusOr<std::shared_ptr<Session>> Session::Open(debug::SessionPlan plan, EventSink sink) {
  std::shared_ptr<Session> session(new Session(std::move(plan), std::move(sink)));
  debug::Debugger::Options& options = session->plan_.options;
  options.find_source = std::bind_front(&Places::Find, &session->places_);
  ASSIGN_OR_RETURN(session->debugger_,
                   debug::Debugger::Open(*session->plan_.agent, options,
                                         std::bind_front(&Session::OnEvent, session.get())));
  session->breakpoints_.emplace(*session->debugger_, session->plan_.source_roots);
  return session;
}

absl::StatusOr<v1::StartResponse> Session::Prepare(const v1::StartRequest& request) {
  const Turn turn(turn_);
  RETURN_IF_ERROR(debugger_->Prepare());
  if (plan_.explanation) Warn(debugger_->FocusOn(plan_.explanation->fault()));
  for (const std::string& command : request.commands()) {
    const std::vector<std::string> lines = SplitLines(command);
    if (!lines.empty()) RETURN_IF_ERROR(WithContext(debugger_->Execute(lines), lines.front()));
  }
  v1::StartResponse response;
  response.set_placement(Printable(absl::StripAsciiWhitespace(debugger_->DescribePlacement())));
  response.set_is_cuda(debugger_->is_cuda());
  stops_at_entry_ = request.launch().stop_at_entry();
  if (!request.has_launch()) {
    ASSIGN_OR_RETURN(survey_, debugger_->inspector().LookAround());
    *response.mutable_stopped() = StoppedAtFocus(v1::Stopped::ENTRY, plan_.explanation);
  }
  const std::lock_guard lock(mutex_);
  // The response tells of the stops so far.
  std::erase_if(events_, [](const std::optional<debug::Event>& event) {
    return !std::holds_alternative<debug::Ended>(*event);
  });
  thread_ = std::jthread(&Session::PassEventsOn, this);
  return response;
}

void Session::End() {
  if (debugger_ == nullptr) return;
  const std::lock_guard ending(end_mutex_);
  debugger_->End();
  // Prepare may be about to start the thread.
  Turn(turn_).unlock();
  if (thread_.joinable()) thread_.join();
  is_over_ = true;
}

absl::StatusOr<Session::Turn> Session::TakeTurnAtStop() {
  const auto running = [] {
    return absl::FailedPreconditionError("The program is running. Pause it first.");
  };
  // A command that runs the program has the turn all the while.
  if (is_running()) return running();
  Turn turn(turn_);
  if (is_running()) return running();
  return turn;
}

absl::Status Session::LendFocus(const debug::FrameRef& frame) {
  absl::Status status = debugger_->inspector().Select(frame);
  debugger_->inspector().Forget();
  return status;
}

absl::StatusOr<v1::SetBreakpointsResponse> Session::SetBreakpoints(
    const v1::SetBreakpointsRequest& request) {
  const Turn turn(turn_);
  return breakpoints_->Replace(request);
}

absl::Status Session::SetCudaStops(const v1::CudaStops& stops) {
  const Turn turn(turn_);
  // What a command has set stays, until the editor changes its mind.
  if (stops.on_kernel_launch() != cuda_stops_.on_kernel_launch()) {
    RETURN_IF_ERROR(debugger_->BreakOnLaunch(stops.on_kernel_launch()));
    cuda_stops_.set_on_kernel_launch(stops.on_kernel_launch());
  }
  if (stops.on_api_error() != cuda_stops_.on_api_error()) {
    RETURN_IF_ERROR(debugger_->BreakOnApiError(stops.on_api_error()));
    cuda_stops_.set_on_api_error(stops.on_api_error());
  }
  return absl::OkStatus();
}

absl::Status Session::Resume(const v1::ResumeRequest& request) {
  ASSIGN_OR_RETURN(const debug::Motion motion, DecodeMotion(request.motion()));
  if (plan_.options.dump) return absl::FailedPreconditionError("A dump cannot run or step.");
  ASSIGN_OR_RETURN(const Turn turn, TakeTurnAtStop());
  wants_pause_ = false;
  is_stepping_ = motion != debug::Motion::kRun && motion != debug::Motion::kContinue;
  if (is_stepping_) RETURN_IF_ERROR(LendFocus({Decode(request.thread(), survey_.focus.thread)}));
  debugger_->inspector().Forget();
  if (motion != debug::Motion::kRun) return debugger_->Resume(motion);
  if (std::exchange(stops_at_entry_, false)) {
    ASSIGN_OR_RETURN(entry_breakpoint_, debugger_->InsertBreakpoint("main"));
  }
  // The command also loads a program that has been deployed again.
  return debugger_->Execute({"run &"});
}

absl::Status Session::Pause() {
  wants_pause_ = true;
  debugger_->Interrupt();
  return absl::OkStatus();
}

absl::Status Session::WriteInput(const v1::WriteInputRequest& request) {
  const std::lock_guard lock(input_mutex_);
  if (request.data().size() > kReadSize ||
      !debugger_->session().HasRoom(v1::STREAM_PROGRAM_INPUT)) {
    return absl::ResourceExhaustedError(
        "the program cannot take that much input now\nSend 64 KiB at most, once it has read the "
        "rest.");
  }
  debugger_->session().Send(v1::STREAM_PROGRAM_INPUT, request.data());
  return absl::OkStatus();
}

absl::StatusOr<v1::CommandResponse> Session::Execute(const v1::CommandRequest& request) {
  ASSIGN_OR_RETURN(const std::vector<std::string> lines, LinesOfCommand(request.command()));
  ASSIGN_OR_RETURN(const Turn turn, TakeTurnAtStop());
  const debug::FrameRef frame = FrameOf(request);
  RETURN_IF_ERROR(LendFocus(frame));
  wants_pause_ = is_stepping_ = false;
  const uint64_t resumes = resumes_;
  std::unique_lock lock(mutex_);
  printed_.emplace();
  lock.unlock();
  const absl::Status status = debugger_->Execute(lines);
  lock.lock();
  v1::CommandResponse response;
  response.set_output(ValidUtf8(std::exchange(printed_, std::nullopt).value_or("")));
  lock.unlock();

  if (resumes_ == resumes) {
    const absl::StatusOr<debug::Survey> survey = debugger_->inspector().LookAround();
    if (survey.ok() && survey->focus.thread != frame.thread) {
      survey_ = *survey;
      // The debugger reports no stop for `kill` or `detach`.
      const debug::Stop gone{.reason = debug::Stop::Reason::kExited,
                             .signal = lines.front().starts_with("k") ? "SIGKILL" : ""};
      Post(survey_.focus.thread.empty() ? std::optional<debug::Event>(gone) : std::nullopt);
    }
  }
  if (status.ok()) return response;
  if (!response.output().empty()) {
    sink_(OutputEvent(v1::DebugEvent::Output::DEBUGGER, response.output()));
  }
  return status;
}

absl::Status Session::Focus(const v1::ThreadId& thread) {
  ASSIGN_OR_RETURN(const Turn turn, TakeTurnAtStop());
  const debug::ThreadRef wanted = Decode(thread, survey_.focus.thread);
  RETURN_IF_ERROR(LendFocus({wanted}));
  ASSIGN_OR_RETURN(survey_, debugger_->inspector().LookAround(wanted.gpu));
  Post(std::nullopt);
  return absl::OkStatus();
}

}  // namespace jdbg::editor
