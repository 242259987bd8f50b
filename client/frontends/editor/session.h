#ifndef JDBG_CLIENT_FRONTENDS_EDITOR_SESSION_H_
#define JDBG_CLIENT_FRONTENDS_EDITOR_SESSION_H_

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "client/debug/session_plan.h"
#include "client/frontends/editor/breakpoint_table.h"
#include "client/frontends/editor/encoder.h"
#include "client/frontends/editor/text_stream.h"

namespace jdbg::editor {

// A debugging session in the terms of debug.proto, which says what each operation does.
//
// Operations may come from any thread, and take turns; only Pause, WriteInput and End go ahead.
// Output goes to the sink from the debug core's threads. Every other event goes from a thread of
// the session's own, which first asks the debugger what an editor will want to know of a stop.
class Session {
 public:
  static constexpr uint32_t kMaxMemoryBytes = 1 << 20;
  static uint64_t RestOfPage(uint64_t address) { return 4096 - address % 4096; }

  // Waits for the board.
  static absl::StatusOr<std::shared_ptr<Session>> Open(debug::SessionPlan plan, EventSink sink);
  // Call it once, before any other operation but End.
  absl::StatusOr<v1::StartResponse> Prepare(const v1::StartRequest& request);
  // Returns when the last event has been sent.
  void End();
  ~Session() { End(); }
  bool is_over() const { return is_over_; }
  bool is_running() const { return debugger_->is_running(); }

  absl::StatusOr<v1::SetBreakpointsResponse> SetBreakpoints(
      const v1::SetBreakpointsRequest& request);
  absl::Status SetCudaStops(const v1::CudaStops& stops);
  absl::Status Resume(const v1::ResumeRequest& request);
  absl::Status Pause();
  absl::Status WriteInput(const v1::WriteInputRequest& request);
  absl::StatusOr<v1::CommandResponse> Execute(const v1::CommandRequest& request);
  absl::Status Focus(const v1::ThreadId& thread);

  // These are in session_reading.cc.
  absl::StatusOr<v1::ThreadList> ListThreads();
  absl::StatusOr<v1::Stack> GetStack(const v1::StackRequest& request);
  absl::StatusOr<v1::VariableList> ListVariables(const v1::VariablesRequest& request);
  absl::StatusOr<v1::Variable> Evaluate(const v1::EvaluateRequest& request);
  absl::StatusOr<v1::Memory> ReadMemory(const v1::MemoryRequest& request);
  absl::StatusOr<v1::Disassembly> Disassemble(const v1::DisassembleRequest& request);
  absl::StatusOr<v1::Completions> Complete(const v1::CommandRequest& request);
  absl::StatusOr<v1::GpuThreadGroups> GroupGpuThreads();
  absl::StatusOr<v1::Comparison> CompareGpuThreads(const v1::CompareRequest& request);
  absl::StatusOr<v1::ArraySummary> ReadArray(const v1::ArrayRequest& request);

 private:
  using Turn = std::unique_lock<std::mutex>;

  Session(debug::SessionPlan plan, EventSink sink);

  // Fails while the program runs.
  absl::StatusOr<Turn> TakeTurnAtStop();
  template <typename Request>
  debug::FrameRef FrameOf(const Request& request) const {
    if (!request.has_frame()) return survey_.focus;
    return {Decode(request.frame().thread(), survey_.focus.thread),
            static_cast<int>(request.frame().level())};
  }
  // For the debug core's operations that go by the debugger's own focus, and may move it.
  absl::Status LendFocus(const debug::FrameRef& frame);
  absl::StatusOr<std::vector<debug::Variable>> ReadScope(const debug::FrameRef& frame,
                                                         v1::VariablesRequest::Scope scope);

  // session_events.cc
  void OnEvent(const debug::Event& event);
  void OnText(const debug::DebuggerText& text);
  void Post(std::optional<debug::Event> event);
  void PassEventsOn();
  std::vector<v1::DebugEvent> Digest(const debug::Stop& stop);
  bool IsOvertaken();
  void Log(const std::string& message);
  bool GoOnAfterLog();
  // `breakpoint` is the one that stopped it, if any but a log point did.
  v1::Stopped Describe(const debug::Stop& stop, int breakpoint);
  v1::Stopped StoppedAtFocus(v1::Stopped::Reason reason,
                             const std::optional<v1::Explanation>& explanation = {}) const;
  void Warn(const absl::Status& status);

  debug::SessionPlan plan_;
  const EventSink sink_;
  Places places_;
  TextStream program_text_;
  std::atomic<bool> is_over_ = false;
  std::atomic<bool> wants_pause_ = false;
  // How often the program has been resumed.
  std::atomic<uint64_t> resumes_ = 0;
  std::mutex input_mutex_;
  std::mutex end_mutex_;

  // Taken before `mutex_`.
  std::mutex turn_;
  std::optional<BreakpointTable> breakpoints_;
  debug::Survey survey_;
  bool stops_at_entry_ = false;
  int entry_breakpoint_ = 0;
  bool is_stepping_ = false;
  v1::CudaStops cuda_stops_;

  std::mutex mutex_;
  std::condition_variable posted_;
  // An empty one says that the focus has moved.
  std::deque<std::optional<debug::Event>> events_;
  // Set while a command runs, and gathers what it prints.
  std::optional<std::string> printed_;

  std::unique_ptr<debug::Debugger> debugger_;
  std::jthread thread_;
};

}  // namespace jdbg::editor

#endif  // JDBG_CLIENT_FRONTENDS_EDITOR_SESSION_H_
