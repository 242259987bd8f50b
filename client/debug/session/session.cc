#include "client/debug/session/session.h"

#include <mutex>
#include <utility>

#include "absl/strings/match.h"
#include "base/fd.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/control/shutdown.h"
#include "proto/rewrite.h"
#include "re2/re2.h"

namespace jdbg::debug {

Session::Session(SessionPlan plan, EventSink sink)
    : plan_(std::move(plan)),
      loop_([this] { controller_->OnCancel(); }),
      events_(std::move(sink), [this] { loop_.Post([this] { core_->AcknowledgeOutput(); }); }) {}

absl::StatusOr<std::unique_ptr<Session>> Session::Open(SessionPlan plan, Options options) {
  std::unique_ptr<Session> session(new Session(std::move(plan), std::move(options.sink)));
  Session& self = *session;
  ASSIGN_OR_RETURN(self.core_,
                   Core::Open(self.plan_, self.loop_, self.events_, std::move(options.output)));
  self.stops_.emplace(*self.core_);
  self.controller_.emplace(*self.core_, *self.stops_, self.plan_, std::move(options.lend_terminal));
  self.reader_.emplace(*self.core_, *self.stops_, self.plan_.folder);
  self.thread_ = std::jthread(&Session::RunThread, &self);
  return session;
}

void Session::RunThread() {
  loop_.Run([this] { return core_->sends_events() && stops_->Settle(); });
  if (core_->end()) stops_->Settle();
  ShutDown(*core_);
  v1::DebugEvent event;
  event.mutable_ended()->set_error(std::string(core_->end().value_or(absl::OkStatus()).message()));
  core_->Send(std::move(event));
}

void Session::RequestEnd() {
  loop_.Close(absl::CancelledError("the debugger has quit"));
  if (core_ != nullptr && program() != nullptr)
    program()->LimitReconnectTimeout(Backend::kReconnectTimeToQuit);
}

void Session::End() {
  std::call_once(ended_, [this] {
    RequestEnd();
    events_.StopWaitingForReader();
    if (thread_.joinable()) thread_.join();
    events_.Close();
  });
}

absl::Status Session::Run(Kind kind, Cancel cancel, const std::function<absl::Status()>& work) {
  const auto check = [&] {
    if (kind == Kind::kAnyTime || kind == Kind::kCommand || !is_running() || is_over())
      return absl::OkStatus();
    return absl::FailedPreconditionError("The program is running. Pause it first.");
  };
  // A command that waits for the program would keep this one waiting too.
  RETURN_IF_ERROR(check());
  const auto task = [&] {
    RETURN_IF_ERROR(check());
    absl::Status status = work();
    while (kind == Kind::kEvaluation && absl::IsFailedPrecondition(status) &&
           core_->run().UndoCallThatLateInterruptHit())
      status = work();
    if (kind == Kind::kEvaluation && !status.ok() && !loop_.CheckMaySend().ok())
      status = loop_.CheckMaySend();
    if (kind == Kind::kEvaluation && absl::IsCancelled(status)) controller_->UndoInterruptedCall();
    return status;
  };
  const bool yields = kind == Kind::kEvaluation || kind == Kind::kCommand;
  const absl::Status status = loop_.Call(
      task, cancel, yields ? MessageLoop::OnPause::kIsCancelled : MessageLoop::OnPause::kGoesOn);
  return {status.code(), ValidUtf8(status.message())};
}

template <typename Part, typename Request, typename Response>
absl::StatusOr<Response> Session::Ask(Kind kind, Cancel cancel, Part& part,
                                      absl::StatusOr<Response> (Part::*operation)(const Request&),
                                      const Request& request) {
  Response response;
  RETURN_IF_ERROR(Run(kind, cancel, [&] {
    ASSIGN_OR_RETURN(response, (part.*operation)(request));
    return absl::OkStatus();
  }));
  // The program's strings and paths may hold any bytes.
  RepairUtf8(response);
  return response;
}

absl::StatusOr<v1::StartResponse> Session::Start(const std::vector<std::string>& commands,
                                                 Cancel cancel) {
  const std::stop_callback end(cancel, [this] { RequestEnd(); });
  return Ask(Kind::kAnyTime, {}, *controller_, &Controller::Start, commands);
}

absl::StatusOr<v1::SetBreakpointsResponse> Session::SetBreakpoints(
    const v1::SetBreakpointsRequest& request, Cancel cancel) {
  return Ask(Kind::kAnyTime, cancel, *controller_, &Controller::SetBreakpoints, request);
}

absl::Status Session::SetCudaStops(const v1::CudaStops& request, Cancel cancel) {
  return Run(Kind::kAnyTime, cancel, [&] { return controller_->SetCudaStops(request); });
}

absl::Status Session::Resume(const v1::ResumeRequest& request, Cancel cancel) {
  return Run(Kind::kAtStop, cancel, [&] { return controller_->Resume(request); });
}

absl::Status Session::Focus(const v1::ThreadId& request, Cancel cancel) {
  return Run(Kind::kAtStop, cancel, [&] { return controller_->Focus(request); });
}

absl::StatusOr<v1::CommandResponse> Session::Execute(const v1::CommandRequest& request,
                                                     Cancel cancel) {
  return Ask(Kind::kCommand, cancel, *controller_, &Controller::Execute, request);
}

absl::StatusOr<v1::Completions> Session::Complete(const v1::CommandRequest& request,
                                                  Cancel cancel) {
  return Ask(Kind::kCommand, cancel, *controller_, &Controller::Complete, request);
}

absl::StatusOr<v1::ThreadList> Session::ListThreads(const Empty& request, Cancel cancel) {
  return Ask(Kind::kAnyTime, cancel, *reader_, &Reader::ListThreads, request);
}

absl::StatusOr<v1::Stack> Session::GetStack(const v1::StackRequest& request, Cancel cancel) {
  return Ask(Kind::kAtStop, cancel, *reader_, &Reader::GetStack, request);
}

absl::StatusOr<v1::VariableList> Session::ListVariables(const v1::VariablesRequest& request,
                                                        Cancel cancel) {
  return Ask(Kind::kEvaluation, cancel, *reader_, &Reader::ListVariables, request);
}

absl::StatusOr<v1::Variable> Session::Evaluate(const v1::EvaluateRequest& request, Cancel cancel) {
  return Ask(Kind::kEvaluation, cancel, *reader_, &Reader::Evaluate, request);
}

absl::StatusOr<v1::Memory> Session::ReadMemory(const v1::MemoryRequest& request, Cancel cancel) {
  return Ask(Kind::kEvaluation, cancel, *reader_, &Reader::ReadMemory, request);
}

absl::StatusOr<v1::Disassembly> Session::Disassemble(const v1::DisassembleRequest& request,
                                                     Cancel cancel) {
  return Ask(Kind::kEvaluation, cancel, *reader_, &Reader::Disassemble, request);
}

absl::StatusOr<v1::GpuThreadGroups> Session::GroupGpuThreads(const Empty& request, Cancel cancel) {
  return Ask(Kind::kEvaluation, cancel, *reader_, &Reader::GroupGpuThreads, request);
}

absl::StatusOr<v1::Comparison> Session::CompareGpuThreads(const v1::CompareRequest& request,
                                                          Cancel cancel) {
  return Ask(Kind::kEvaluation, cancel, *reader_, &Reader::CompareGpuThreads, request);
}

absl::StatusOr<v1::ArraySummary> Session::ReadArray(const v1::ArrayRequest& request,
                                                    Cancel cancel) {
  return Ask(Kind::kEvaluation, cancel, *reader_, &Reader::ReadArray, request);
}

absl::StatusOr<v1::ReplResponse> Session::EvaluateRepl(const v1::CommandRequest& request,
                                                       Cancel cancel) {
  // What Nsight and the C++ extension want before a command of the debugger's.
  static const LazyRE2 kCommandMark = {R"(^\s*(?:`|-exec\s+))"};
  // `step` and `kill` are functions of the C library too.
  static const LazyRE2 kFunction = {R"(\{.*\} 0x[0-9a-f]+ <.*>)"};
  static const LazyRE2 kNoCommand = {R"(^(?:Undefined|Ambiguous) command)"};
  v1::ReplResponse response;
  v1::CommandRequest command = request;
  const bool is_marked = RE2::Replace(command.mutable_command(), *kCommandMark, "");
  if (is_marked ? command.command() == "end-input" : is_running()) {
    v1::WriteInputRequest input;
    if (!is_marked) input.set_data(request.command() + "\n");
    input.set_end(is_marked);
    RETURN_IF_ERROR(WriteInput(input));
    return response;
  }

  // An expression comes first, so that typing the variable `n` does not step.
  absl::StatusOr<v1::Variable> value = absl::UnknownError("");
  if (!is_marked) {
    v1::EvaluateRequest expression;
    if (request.has_frame()) *expression.mutable_frame() = request.frame();
    expression.set_expression(request.command());
    value = Evaluate(expression, cancel);
    if (absl::IsCancelled(value.status()) ||
        absl::StrContains(value.status().message(), "called from GDB"))
      return value.status();
  }
  if (!value.ok() || RE2::FullMatch(value->value(), *kFunction)) {
    absl::StatusOr<v1::CommandResponse> done = Execute(command, cancel);
    if (is_marked || !RE2::PartialMatch(std::string(done.status().message()), *kNoCommand)) {
      ASSIGN_OR_RETURN(*response.mutable_command(), std::move(done));
      return response;
    }
  }
  ASSIGN_OR_RETURN(*response.mutable_value(), std::move(value));
  return response;
}

void Session::Pause() {
  loop_.PostPause([this] {
    // A debugger that is still starting has no program to pause.
    if (core_->sends_events() || core_->channel().is_typing()) core_->run().Pause();
  });
}

absl::Status Session::WriteInput(const v1::WriteInputRequest& request) {
  if (program() == nullptr) return absl::FailedPreconditionError("A replay takes no input.");
  const std::lock_guard lock(input_mutex_);
  if (request.data().size() > kReadSize || !program()->HasRoom(v1::STREAM_PROGRAM_INPUT)) {
    return absl::ResourceExhaustedError(
        "the program cannot take that much input now\nSend 64 KiB at most, once it has read the "
        "rest.");
  }
  if (program()->opened().terminal().empty()) {
    program()->Send(v1::STREAM_PROGRAM_INPUT, request.data());
    if (request.end()) program()->CloseInput(v1::STREAM_PROGRAM_INPUT);
    return absl::OkStatus();
  }
  // A terminal drops the rest of a line of 4,096 bytes. Ctrl-D hands over what it has so far, and
  // where it has nothing, is the end of the input.
  constexpr size_t kMaxLineBytes = 4000;
  constexpr char kControlD = 4;
  std::string typed;
  for (const char c : request.data()) {
    typed += c;
    line_bytes_ = c == '\n' || c == '\r' || c == kControlD ? 0 : line_bytes_ + 1;
    if (line_bytes_ < kMaxLineBytes) continue;
    typed += kControlD;
    line_bytes_ = 0;
  }
  if (request.end()) typed.append(std::exchange(line_bytes_, 0) > 0 ? 2 : 1, kControlD);
  program()->Send(v1::STREAM_PROGRAM_INPUT, typed);
  return absl::OkStatus();
}

}  // namespace jdbg::debug
