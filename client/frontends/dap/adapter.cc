#include "client/frontends/dap/adapter.h"

#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/fd.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/session/session.h"
#include "client/frontends/dap/control.h"
#include "client/frontends/dap/framing.h"
#include "client/frontends/dap/gpu_requests.h"
#include "client/frontends/dap/inspection.h"
#include "client/frontends/dap/peer.h"
#include "client/frontends/dap/request_queue.h"
#include "client/frontends/dap/stop_state.h"
#include "client/frontends/editor/session_host.h"
#include "client/frontends/terminal/signal_watcher.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::dap {
namespace {

using debug::Session;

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

// The caller's thread reads requests, so that a disconnect, a cancel or a pause gets through
// whatever is under way. A second thread answers them in order. Events arrive on the session's
// event thread.
class Adapter {
 public:
  explicit Adapter(const std::string& target)
      : peer_(STDOUT_FILENO),
        host_(target, [this](const v1::DebugEvent& event, const std::stop_token& /*stop*/) {
          OnEvent(event);
        }) {}

  absl::Status Run() {
    const Wakeup stop;
    const SignalWatcher signals({SIGINT, SIGTERM, SIGHUP}, [&](int) { stop.Raise(); });
    std::jthread worker(&Adapter::AnswerAll, this);
    const absl::StatusOr<std::optional<Request>> farewell = ReadAll(stop);
    if (!farewell.ok()) peer_.Respond({}, farewell.status());
    requests_.Close();
    host_.End();
    worker.join();
    // A launch may have been about to succeed.
    host_.End();
    if (farewell.ok() && *farewell) peer_.Respond(**farewell, Json());
    return farewell.status();
  }

 private:
  // Returns the request to disconnect, if there is one.
  absl::StatusOr<std::optional<Request>> ReadAll(const Wakeup& stop) {
    for (MessageReader reader;;) {
      const absl::StatusOr<std::optional<std::string>> text = reader.Next();
      if (!text.ok() && !absl::IsResourceExhausted(text.status())) return text.status();
      if (text.ok() && !*text) {
        if (WaitReadable({stop.fd(), STDIN_FILENO}) == stop.fd()) return std::nullopt;
        const std::string bytes = ReadSome(STDIN_FILENO).value_or("");
        if (bytes.empty()) return std::nullopt;
        reader.Add(bytes);
        continue;
      }
      Request request;
      if (const absl::Status read = text.ok() ? request.Parse(**text) : text.status(); !read.ok()) {
        peer_.Respond(request, read);
      } else if (request.command == "disconnect") {
        return request;
      } else if (request.command == "cancel") {
        requests_.Cancel(request.arguments);
        peer_.Respond(request, Json());
      } else if (const absl::Status added = requests_.Add(request); !added.ok()) {
        peer_.Respond(request, added);
      }
    }
  }

  void AnswerAll() {
    while (const std::optional<Request> request = requests_.Next()) {
      const std::lock_guard in_order(order_);
      Answer(*request);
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
    if (request.is_start()) peer_.Send("initialized");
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
    if (!request.is_start()) return AnswerInSession(request);
    return control_.Start(request);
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
    ASSIGN_OR_RETURN(const std::shared_ptr<Session> session, host_.session());
    if (const auto look = kLooks->find(command); look != kLooks->end()) {
      return std::invoke(look->second,
                         Inspection(*session, state_, peer_, request.cancel.get_token()),
                         request.arguments);
    }
    if (const auto setting = kSettings->find(command); setting != kSettings->end()) {
      return std::invoke(setting->second, control_, *session, request.arguments);
    }
    if (command == "continue" || command == "next" || command == "stepIn" || command == "stepOut") {
      return Move(*session, request);
    }
    if (command == "pause") {
      session->Pause();
    } else if (command == "configurationDone") {
      ASSIGN_OR_RETURN(first_stop_, control_.FinishConfiguration(*session));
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
    // An editor makes this a link.
    if (const v1::HostLaunch& launch = stopped.explanation().fault().launch();
        launch.has_source()) {
      peer_.Send("output", {{"category", "console"},
                            {"output", "The kernel was launched here.\n"},
                            {"source", {{"path", launch.source().path()}}},
                            {"line", launch.location().line()}});
    }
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
  RequestQueue requests_;

  // Held while a request is answered, so that the stop which it causes comes after its response.
  std::mutex order_;
  bool is_initialized_ = false;
  bool is_terminated_ = false;
  int stopped_thread_ = 1;
  std::optional<v1::Stopped> first_stop_;
  Control control_{host_, peer_};
  // Last, so that events stop before the rest is destroyed.
  editor::SessionHost host_;
};

}  // namespace

absl::Status RunAdapter(const std::string& target) { return Adapter(target).Run(); }

}  // namespace jdbg::dap
