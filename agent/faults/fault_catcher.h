#ifndef JDBG_AGENT_FAULTS_FAULT_CATCHER_H_
#define JDBG_AGENT_FAULTS_FAULT_CATCHER_H_

#include <optional>
#include <string>

#include "agent/faults/gpu_dumps.h"
#include "agent/faults/kernel_log.h"
#include "agent/faults/sanitizer.h"
#include "agent/faults/tracer.h"
#include "base/temp_folder.h"
#include "jdbg/internal/keeper.pb.h"

namespace jdbg::agent {

// Collects the evidence of one program's failure. It lives in the program's keeper, so it works
// with no client and no `serve`.
class FaultCatcher {
 public:
  // The compressed dumps on a board take at most this, unless those of the last run take more.
  static constexpr uint64_t kQuotaBytes = uint64_t{512} << 20;

  explicit FaultCatcher(const internal::KeeperStart& start);

  // Adds to the command what catching needs.
  absl::Status Prepare(Command& command);

  // After Prepare: why a GPU fault would go unseen, then the next step on a new line. Else empty.
  const std::string& unchecked_reason() const { return unchecked_reason_; }

  // Takes each status of waitpid that says stopped.
  void OnStop(pid_t thread, int status) { tracer_.OnStop(thread, status); }
  // Call it every kWatchInterval. Returns false once a snapshot is complete.
  bool Watch();
  static constexpr absl::Duration kWatchInterval = absl::Milliseconds(50);

  void TakeSnapshot();

  // Once every process is gone. Adds the evidence, if anything went wrong, and corrects the
  // outcome.
  void Finish(v1::Exit& exit);

 private:
  void NoteIfBlind(const std::string& cause);
  void OnCrash(pid_t thread, const std::optional<siginfo_t>& signal);
  // Returns where it is kept, or nothing.
  std::string Keep(const Path& file, const char* extension);

  const internal::KeeperStart& start_;
  const System system_;
  KernelLog log_;
  Fd folder_lock_;
  absl::StatusOr<TempFolder> folder_;
  GpuDumps dumps_;
  Tracer tracer_;
  std::optional<SanitizedRun> sanitized_;
  pid_t traced_ = 0;
  std::string no_dump_reason_;
  std::string no_trace_reason_;
  std::string unchecked_reason_;
  bool is_taking_snapshot_ = false;
  v1::Evidence evidence_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_FAULT_CATCHER_H_
