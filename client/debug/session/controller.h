#ifndef JDBG_CLIENT_DEBUG_SESSION_CONTROLLER_H_
#define JDBG_CLIENT_DEBUG_SESSION_CONTROLLER_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/debug/backend/session_plan.h"
#include "client/debug/commands/context.h"
#include "client/debug/control/core.h"
#include "client/debug/control/stop_reporter.h"
#include "client/debug/inspect/inspector.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::debug {

// The operations of a Session that move the program or the focus, or run commands; on the
// session's thread.
class Controller {
 public:
  Controller(Core& core, StopReporter& stops, const SessionPlan& plan,
             TerminalLender lend_terminal);

  absl::StatusOr<v1::StartResponse> Start(const std::vector<std::string>& commands);
  absl::StatusOr<v1::SetBreakpointsResponse> SetBreakpoints(
      const v1::SetBreakpointsRequest& request);
  absl::Status SetCudaStops(const v1::CudaStops& stops);
  absl::Status Resume(const v1::ResumeRequest& request);
  absl::Status Focus(const v1::ThreadId& thread);
  absl::StatusOr<v1::CommandResponse> Execute(const v1::CommandRequest& request);
  absl::StatusOr<v1::Completions> Complete(const v1::CommandRequest& request);

  // Stops a program that the cancelled task is waiting for.
  void OnCancel();
  // After a cancelled evaluation: leaves the function that it had called.
  void UndoInterruptedCall();

 private:
  absl::Status RunText(const std::string& text, bool waits);
  void FollowFocus(const FrameRef& before, bool keeps_level);

  Core& core_;
  StopReporter& stops_;
  const SessionPlan& plan_;
  CommandContext context_;
  bool stops_at_entry_ = plan_.stops_at_entry;
  v1::CudaStops cuda_stops_;
  // What the last command's source view was of.
  std::pair<uint64_t, FrameRef> viewed_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_SESSION_CONTROLLER_H_
