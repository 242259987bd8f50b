#ifndef JDBG_CLIENT_DEBUG_CONTROL_STOP_REPORTER_H_
#define JDBG_CLIENT_DEBUG_CONTROL_STOP_REPORTER_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/debug/control/core.h"
#include "client/debug/inspect/types.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::debug {

// Decides on each stop: it goes on after one of jdbg's own or a log point, and else explains the
// stop, reads what an editor will ask for, and tells the front end.
class StopReporter {
 public:
  explicit StopReporter(Core& core) : core_(core) {}

  // Deals with one stop, if there is one, and with news of breakpoints. Returns whether another
  // stop has come meanwhile.
  bool Settle();
  // Returns when a stop has been reported, or if the program is not running.
  absl::Status WaitForReportedStop();

  // The next stop at this breakpoint is ENTRY, and deletes it.
  void SetEntryBreakpoint(int number) { entry_breakpoint_ = number; }
  // Shows the explanation, and moves the focus to its thread.
  void Present(const v1::Explanation& explanation);
  // A stop at the user's focus, which becomes the latest.
  v1::Stopped Describe(v1::Stopped::Reason reason,
                       const std::optional<v1::Explanation>& explanation = {});
  void ReportFocus();
  absl::Status SelectUsersFrame();

  // At a compiled condition, a step would end in the same line. So call this first, which takes
  // that step unseen. Returns true if it has gone further, and so was the user's own step.
  bool StepOffProbe(Motion motion);

  Stop::Reason last_reason() const { return last_reason_; }
  // Of the latest stop, if that was for a GPU fault.
  const std::optional<v1::Fault>& fault() const { return fault_; }
  const ThreadRef& faulted_thread() const { return faulted_thread_; }

 private:
  bool IsWaitingForReader() const;
  void Decide();
  void WriteLogMessage(const std::string& message);
  void Report(const Stop& stop, bool needs_place);
  // Returns whether the stop's place has got its name only now.
  bool LoadSymbols(const Stop& stop);
  std::optional<v1::Explanation> ExplainStop(const Stop& stop);
  absl::StatusOr<v1::Explanation> Explain(const Stop& stop);
  std::optional<v1::Explanation> ExplainFinding();
  absl::Status FocusOn(const v1::Fault& fault);
  void NameThread(const GpuThread& thread);
  absl::Status ShowFrame(int64_t level);

  Core& core_;
  int entry_breakpoint_ = 0;
  Stop::Reason last_reason_ = Stop::Reason::kOther;
  std::optional<v1::Fault> fault_;
  ThreadRef faulted_thread_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_STOP_REPORTER_H_
