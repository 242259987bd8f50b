#ifndef JDBG_CLIENT_DEBUG_SESSION_SESSION_H_
#define JDBG_CLIENT_DEBUG_SESSION_SESSION_H_

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/debug/backend/backend.h"
#include "client/debug/backend/session_plan.h"
#include "client/debug/commands/context.h"
#include "client/debug/control/core.h"
#include "client/debug/control/event_queue.h"
#include "client/debug/control/message_loop.h"
#include "client/debug/control/output.h"
#include "client/debug/control/stop_reporter.h"
#include "client/debug/session/controller.h"
#include "client/debug/session/reader.h"
#include "client/lib/target/remote_session.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::debug {

// The one kind of debug session. The console, the debug adapter and the API all use it, in the
// terms of debug.proto, which says what each operation does.
//
// Thread-safe. One thread of its own owns all state: an operation is handed to it, and blocks its
// caller. When the debugger refuses something, the status is FailedPrecondition with its own words.
class Session {
 public:
  struct Options {
    EventSink sink;
    Output::Options output;
    TerminalLender lend_terminal;
  };
  using Cancel = const std::stop_token&;

  // Waits for the board. The job of the plan's agent cancels that.
  static absl::StatusOr<std::unique_ptr<Session>> Open(SessionPlan plan, Options options);
  // Call it once, before any other operation. Until it returns, the only events are text.
  absl::StatusOr<v1::StartResponse> Start(const std::vector<std::string>& commands = {},
                                          Cancel cancel = {});
  ~Session() { End(); }

  absl::StatusOr<v1::SetBreakpointsResponse> SetBreakpoints(
      const v1::SetBreakpointsRequest& request, Cancel cancel = {});
  absl::Status SetCudaStops(const v1::CudaStops& request, Cancel cancel = {});
  absl::Status Resume(const v1::ResumeRequest& request, Cancel cancel = {});
  absl::Status Focus(const v1::ThreadId& request, Cancel cancel = {});
  absl::StatusOr<v1::CommandResponse> Execute(const v1::CommandRequest& request,
                                              Cancel cancel = {});
  absl::StatusOr<v1::ReplResponse> EvaluateRepl(const v1::CommandRequest& request,
                                                Cancel cancel = {});
  absl::StatusOr<v1::Completions> Complete(const v1::CommandRequest& request, Cancel cancel = {});
  absl::StatusOr<v1::ThreadList> ListThreads(const Empty& request, Cancel cancel = {});
  absl::StatusOr<v1::Stack> GetStack(const v1::StackRequest& request, Cancel cancel = {});
  absl::StatusOr<v1::VariableList> ListVariables(const v1::VariablesRequest& request,
                                                 Cancel cancel = {});
  absl::StatusOr<v1::Variable> Evaluate(const v1::EvaluateRequest& request, Cancel cancel = {});
  absl::StatusOr<v1::Memory> ReadMemory(const v1::MemoryRequest& request, Cancel cancel = {});
  absl::StatusOr<v1::Disassembly> Disassemble(const v1::DisassembleRequest& request,
                                              Cancel cancel = {});
  absl::StatusOr<v1::GpuThreadGroups> GroupGpuThreads(const Empty& request, Cancel cancel = {});
  absl::StatusOr<v1::Comparison> CompareGpuThreads(const v1::CompareRequest& request,
                                                   Cancel cancel = {});
  absl::StatusOr<v1::ArraySummary> ReadArray(const v1::ArrayRequest& request, Cancel cancel = {});

  // The rest never waits for an operation.
  void Pause();
  absl::Status WriteInput(const v1::WriteInputRequest& request);
  // Makes the operations fail, and begins the shutdown.
  void RequestEnd();
  // Returns when the debugger is gone, and the last event has been delivered.
  void End();
  // Returns when the events so far have been delivered.
  void Flush() { events_.Flush(); }

  bool is_over() const { return loop_.is_closed(); }
  bool is_running() const { return core_->is_shown_running(); }
  const Subject& subject() const { return core_->subject(); }
  // For a console, which passes its terminal on. Null for a replay.
  RemoteSession* program() { return core_->backend().program(); }

 private:
  enum class Kind {
    kAnyTime,
    // It fails while the program runs.
    kAtStop,
    // That too, and a pause cancels it.
    kEvaluation,
    // It works at any time, and a pause cancels it.
    kCommand,
  };

  Session(SessionPlan plan, EventSink sink);

  void RunThread();
  absl::Status Run(Kind kind, Cancel cancel, const std::function<absl::Status()>& work);
  template <typename Part, typename Request, typename Response>
  absl::StatusOr<Response> Ask(Kind kind, Cancel cancel, Part& part,
                               absl::StatusOr<Response> (Part::*operation)(const Request&),
                               const Request& request);

  const SessionPlan plan_;
  MessageLoop loop_;
  EventQueue events_;
  std::unique_ptr<Core> core_;
  std::optional<StopReporter> stops_;
  std::optional<Controller> controller_;
  std::optional<Reader> reader_;
  // A stream takes one sender at a time.
  std::mutex input_mutex_;
  // Of the input's last line, which the terminal still holds.
  size_t line_bytes_ = 0;
  std::once_flag ended_;
  std::jthread thread_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_SESSION_SESSION_H_
