#include "client/frontends/dap/adapter.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/frontends/dap/control.h"
#include "client/frontends/dap/framing.h"
#include "client/frontends/dap/gpu_requests.h"
#include "client/frontends/dap/inspection.h"
#include "client/frontends/editor/exit_after.h"
#include "client/frontends/terminal/signal_watcher.h"

namespace jdbg::dap {
namespace {

using editor::Session;

constexpr size_t kMaxRequestsWaiting = 1000;

const char* NameOfReason(const v1::Stopped& stopped) {
  switch (stopped.reason()) {
    case v1::Stopped::BREAKPOINT:
      return "breakpoint";
    case v1::Stopped::STEP:
      return "step";
    case v1::Stopped::ENTRY:
      return "entry";
    case v1::Stopped::SIGNAL:
    case v1::Stopped::GPU_FAULT:
    case v1::Stopped::API_ERROR:
      return "exception";
    case v1::Stopped::FOCUS:
      return "focus";
    default:
      return "pause";
  }
}

// The caller's thread reads requests, so that an end or a pause gets through whatever is under way.
// A second thread answers them in order. Events arrive on the session's threads.
class Adapter {
 public:
  explicit Adapter(Fd output) : peer_(std::move(output)) {}

  absl::Status Run(editor::Host& host, const Fd& input) {
    const Wakeup stop;
    const SignalWatcher signals({SIGINT, SIGTERM, SIGHUP}, [&](int) { stop.Raise(); });
    ASSIGN_OR_RETURN(workbench_,
                     editor::Workbench::Create(host, std::bind_front(&Adapter::OnEvent, this)));
    control_.emplace(*workbench_, peer_);
    std::jthread worker(&Adapter::AnswerAll, this);

    const absl::StatusOr<std::optional<Request>> farewell = ReadAll(input, stop);
    if (!farewell.ok()) peer_.Respond({}, farewell.status());
    Enqueue(std::nullopt);
    workbench_->End();
    const editor::ExitAfter last_resort;
    if (farewell.ok() && *farewell) peer_.Respond(**farewell, Json());
    worker.join();
    return farewell.status();
  }

 private:
  // Returns the request to disconnect, if there is one.
  absl::StatusOr<std::optional<Request>> ReadAll(const Fd& input, const Wakeup& stop) {
    for (MessageReader reader;;) {
      const absl::StatusOr<std::optional<std::string>> text = reader.Next();
      if (!text.ok() && !absl::IsResourceExhausted(text.status())) return text.status();
      if (text.ok() && !*text) {
        if (WaitReadable({stop.fd(), input.get()}) == stop.fd()) return std::nullopt;
        const std::string bytes = ReadSome(input.get()).value_or("");
        if (bytes.empty()) return std::nullopt;
        reader.Add(bytes);
        continue;
      }
      Request request;
      if (const absl::Status read = text.ok() ? request.Parse(**text) : text.status(); !read.ok()) {
        peer_.Respond(request, read);
      } else if (request.command == "disconnect") {
        return request;
      } else if (request.command == "pause" && is_evaluating_) {
        peer_.Respond(request, AnswerInSession(request));
      } else {
        Enqueue(std::move(request));
      }
    }
  }

  // Nothing says that no more will come.
  void Enqueue(std::optional<Request> request) {
    std::unique_lock lock(mutex_);
    if (request && waiting_.size() >= kMaxRequestsWaiting) {
      lock.unlock();
      return peer_.Respond(*request,
                           absl::ResourceExhaustedError("Too many requests are waiting."));
    }
    is_ending_ = !request;
    waiting_.push_back(std::move(request));
    enqueued_.notify_one();
  }

  void AnswerAll() {
    while (true) {
      std::unique_lock lock(mutex_);
      enqueued_.wait(lock, [this] { return !waiting_.empty(); });
      const std::optional<Request> request = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      if (!request) return;
      const std::lock_guard in_order(order_);
      is_evaluating_ = request->command == "evaluate";
      Answer(*request);
      is_evaluating_ = false;
    }
  }

  void Answer(const Request& request) {
    Result result;
    try {
      result = Dispatch(request);
    } catch (const Json::exception& error) {
      const absl::string_view text = error.what();
      result = absl::InvalidArgumentError(absl::StrCat(
          "the arguments of ", request.command, " are wrong:", text.substr(text.find(']') + 1)));
    }
    peer_.Respond(request, result);
    if (!result.ok()) return;
    if (request.command == "launch" || request.command == "attach") peer_.Send("initialized");
    if (first_stop_) Announce(*std::exchange(first_stop_, std::nullopt));
  }

  Result Dispatch(const Request& request) {
    if (request.command == "initialize") {
      if (is_initialized_) return absl::FailedPreconditionError("`initialize` has come before.");
      RETURN_IF_ERROR(peer_.Learn(request.arguments));
      is_initialized_ = true;
      return Control::Capabilities();
    }
    if (!is_initialized_) return absl::FailedPreconditionError("`initialize` must come first.");
    if (request.command != "launch" && request.command != "attach") return AnswerInSession(request);
    if (is_ending_) return absl::CancelledError("The adapter is ending.");
    return control_->Start(request);
  }

  Result AnswerInSession(const Request& request) {
    using Look = Result (Inspection::*)(const Json&);
    using Setting = Result (Control::*)(Session&, const Json&);
    static const auto* const kLooks =
        new std::map<std::string, Look>{{"threads", &Inspection::Threads},
                                        {"stackTrace", &Inspection::StackTrace},
                                        {"exceptionInfo", &Inspection::ExceptionInfo},
                                        {"scopes", &Inspection::Scopes},
                                        {"variables", &Inspection::Variables},
                                        {"setVariable", &Inspection::SetVariable},
                                        {"setExpression", &Inspection::SetExpression},
                                        {"evaluate", &Inspection::Evaluate},
                                        {"completions", &Inspection::Completions},
                                        {"readMemory", &Inspection::ReadMemory},
                                        {"disassemble", &Inspection::Disassemble}};
    static const auto* const kSettings = new std::map<std::string, Setting>{
        {"setBreakpoints", &Control::SetBreakpoints},
        {"setFunctionBreakpoints", &Control::SetFunctionBreakpoints},
        {"setExceptionBreakpoints", &Control::SetExceptionBreakpoints}};
    const std::string& command = request.command;
    ASSIGN_OR_RETURN(const std::shared_ptr<Session> session, workbench_->session());
    if (const auto look = kLooks->find(command); look != kLooks->end()) {
      return std::invoke(look->second, Inspection(*session, state_, peer_), request.arguments);
    }
    if (const auto setting = kSettings->find(command); setting != kSettings->end()) {
      return std::invoke(setting->second, *control_, *session, request.arguments);
    }
    if (command == "continue" || command == "next" || command == "stepIn" || command == "stepOut") {
      return Move(*session, request);
    }
    if (command == "pause") {
      RETURN_IF_ERROR(session->Pause());
    } else if (command == "configurationDone") {
      ASSIGN_OR_RETURN(first_stop_, control_->FinishConfiguration(*session));
    } else if (command == "source") {
      return absl::NotFoundError(
          "This machine lacks that file. Add its folder to \"sourceRoots\" in the launch "
          "configuration.");
    } else {
      return AnswerGpuRequest(*session, state_, request);
    }
    return Json();
  }

  Result Move(Session& session, const Request& request) {
    using Resume = v1::ResumeRequest;
    Resume resume;
    if (request.command == "continue") {
      RETURN_IF_ERROR(session.Resume(resume));
      return Json{{"allThreadsContinued", true}};
    }
    const bool is_fine = request.arguments.value("granularity", "") == "instruction";
    resume.set_motion(Resume::STEP_OUT);
    if (request.command == "next") {
      resume.set_motion(is_fine ? Resume::STEP_OVER_INSTRUCTION : Resume::STEP_OVER);
    } else if (request.command == "stepIn") {
      resume.set_motion(is_fine ? Resume::STEP_INSTRUCTION : Resume::STEP_INTO);
    }
    ASSIGN_OR_RETURN(*resume.mutable_thread(),
                     state_.Thread(Required<int64_t>(request.arguments, "threadId")));
    RETURN_IF_ERROR(session.Resume(resume));
    return Json();
  }

  void OnEvent(const v1::DebugEvent& event) {
    if (event.has_output()) {
      const bool is_programs = event.output().source() == v1::DebugEvent::Output::PROGRAM;
      return peer_.Print(is_programs ? "stdout" : "console", event.output().text());
    }
    if (const auto& progress = event.progress(); event.has_progress()) {
      return peer_.SendProgress(
          "progressUpdate", {{"message", "Sending " + FormatBytes(progress.total_bytes())},
                             {"percentage", 100 * progress.done_bytes() / progress.total_bytes()}});
    }
    const std::lock_guard in_order(order_);
    if (event.has_resumed() || event.has_stopped()) {
      // Before a new focus, this has the editor drop what it shows of the old one.
      if (event.has_resumed() || event.stopped().reason() == v1::Stopped::FOCUS) {
        peer_.Send("continued", {{"threadId", stopped_thread_}, {"allThreadsContinued", true}});
      }
      if (event.has_stopped()) Announce(event.stopped());
    } else if (event.has_breakpoint()) {
      peer_.Send("breakpoint",
                 {{"reason", "changed"}, {"breakpoint", peer_.Describe(event.breakpoint())}});
    } else {
      if (event.has_exited()) peer_.Send("exited", {{"exitCode", event.exited().code()}});
      if (!event.ended().error().empty()) peer_.Print("important", event.ended().error() + "\n");
      if (!std::exchange(is_terminated_, true)) peer_.Send("terminated");
    }
  }

  void Announce(const v1::Stopped& stopped) {
    if (stopped.has_explanation()) peer_.Print("console", stopped.explanation_text() + "\n");
    stopped_thread_ = state_.Begin(stopped);
    Json body = {{"reason", NameOfReason(stopped)},
                 {"threadId", stopped_thread_},
                 {"allThreadsStopped", true}};
    if (!stopped.description().empty()) body["text"] = stopped.description();
    if (stopped.breakpoint_id() != 0) body["hitBreakpointIds"] = {stopped.breakpoint_id()};
    peer_.Send("stopped", std::move(body));
  }

  Peer peer_;
  StopState state_;
  std::atomic<bool> is_evaluating_ = false;
  std::atomic<bool> is_ending_ = false;

  // Held while a request is answered, so that the stop which it causes comes after its response.
  std::mutex order_;
  bool is_initialized_ = false;
  bool is_terminated_ = false;
  int stopped_thread_ = 1;
  std::optional<v1::Stopped> first_stop_;
  std::optional<Control> control_;

  std::mutex mutex_;
  std::condition_variable enqueued_;
  std::deque<std::optional<Request>> waiting_;

  // Last, so that events stop before the rest is destroyed.
  std::unique_ptr<editor::Workbench> workbench_;
};

}  // namespace

absl::Status RunAdapter(editor::Host& host) {
  return Adapter(editor::Duplicate(STDOUT_FILENO)).Run(host, editor::Duplicate(STDIN_FILENO));
}

}  // namespace jdbg::dap
