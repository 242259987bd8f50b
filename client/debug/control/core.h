#ifndef JDBG_CLIENT_DEBUG_CONTROL_CORE_H_
#define JDBG_CLIENT_DEBUG_CONTROL_CORE_H_

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "client/debug/backend/backend.h"
#include "client/debug/backend/known_builds.h"
#include "client/debug/backend/session_plan.h"
#include "client/debug/control/breakpoint_advisor.h"
#include "client/debug/control/breakpoint_store.h"
#include "client/debug/control/breakpoints.h"
#include "client/debug/control/compiled_breakpoints.h"
#include "client/debug/control/event_queue.h"
#include "client/debug/control/far_thread.h"
#include "client/debug/control/launch_stops.h"
#include "client/debug/control/library_symbols.h"
#include "client/debug/control/message_loop.h"
#include "client/debug/control/output.h"
#include "client/debug/control/run_control.h"
#include "client/debug/control/slow_conditions.h"
#include "client/debug/control/text_filter.h"
#include "client/debug/inspect/inspector.h"
#include "client/debug/inspect/sources.h"
#include "client/debug/inspect/types.h"
#include "client/lib/mi/channel.h"
#include "client/lib/mi/record.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::debug {

// The parts of a session that its thread owns, and the wiring between them: the debugger's records
// go to each part from here.
class Core final : private mi::Transport {
 public:
  // `plan` must outlive it. It waits for the board.
  static absl::StatusOr<std::unique_ptr<Core>> Open(const SessionPlan& plan, MessageLoop& loop,
                                                    EventQueue& events, Output::Options options);

  MessageLoop& loop() { return loop_; }
  EventQueue& events() { return events_; }
  Backend& backend() { return *backend_; }
  const Subject& subject() const { return backend_->subject(); }
  Output& output() { return output_; }
  TextFilter& text() { return text_; }
  mi::Channel& channel() { return channel_; }
  Sources& sources() { return sources_; }
  DevicePointers& pointers() { return pointers_; }
  Inspector& inspector() { return inspector_; }
  KnownBuilds& builds() { return builds_; }
  RunControl& run() { return run_; }
  Breakpoints& breakpoints() { return breakpoints_; }
  BreakpointStore& store() { return store_; }
  BreakpointAdvisor& advisor() { return advisor_; }
  CompiledBreakpoints& compiled() { return compiled_; }
  LaunchStops& launch_stops() { return launch_stops_; }
  FarThread& far_thread() { return far_thread_; }
  SlowConditions& slow_conditions() { return slow_conditions_; }
  LibrarySymbols& libraries() { return libraries_; }

  // Before the user's command lets the program go.
  void PrepareToResume(bool is_step);

  // Set once the debugger is gone. OK if it quit, or was told to.
  const std::optional<absl::Status>& end() const { return end_; }
  // Whether the program runs, as the front end has been told. From any thread.
  bool is_shown_running() const { return is_shown_running_; }
  void ShowRunning(bool is_running);
  // From now on the front end gets events other than text.
  void BeginEvents() { sends_events_ = true; }
  bool sends_events() const { return sends_events_; }
  void Send(v1::DebugEvent event);
  // Lets the debugger's output flow again, once the front end has caught up.
  void AcknowledgeOutput();

  // It stops when the task is cancelled.
  FileReader file_reader();
  absl::Status RequireCuda() const;

 private:
  Core(const SessionPlan& plan, MessageLoop& loop, EventQueue& events, Output::Options options,
       std::unique_ptr<Backend> backend);

  void Write(absl::string_view lines) override;
  void Interrupt() override;
  absl::Status WaitUntil(const std::function<bool()>& is_done, absl::Duration timeout) override {
    return loop_.WaitUntil(is_done, timeout);
  }
  absl::Status CheckMaySend() const override { return loop_.CheckMaySend(); }

  void OnOutput(v1::Stream stream, const std::string& data, std::function<void()> acknowledge);
  void OnRecord(const mi::Record& record);
  void OnEnd(const absl::Status& status);

  MessageLoop& loop_;
  EventQueue& events_;
  const std::unique_ptr<Backend> backend_;
  Output output_;
  TextFilter text_;
  mi::Channel channel_;
  Sources sources_;
  DevicePointers pointers_{channel_};
  Inspector inspector_{channel_, pointers_};
  KnownBuilds builds_;
  RunControl run_{loop_, *backend_, channel_, output_};
  BreakpointStore store_;
  Breakpoints breakpoints_;
  BreakpointAdvisor advisor_;
  CompiledBreakpoints compiled_{*this};
  LaunchStops launch_stops_{*this};
  FarThread far_thread_{*this};
  SlowConditions slow_conditions_{*this};
  LibrarySymbols libraries_{*this};

  std::optional<absl::Status> end_;
  std::atomic<bool> is_shown_running_ = false;
  bool sends_events_ = false;
  std::vector<std::function<void()>> unacknowledged_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_CORE_H_
