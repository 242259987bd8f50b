#ifndef JDBG_AGENT_FAULTS_FAULT_CATCHER_H_
#define JDBG_AGENT_FAULTS_FAULT_CATCHER_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agent/faults/cpu_evidence.h"
#include "agent/faults/crash_store.h"
#include "agent/faults/gpu_dumps.h"
#include "agent/faults/kernel_log.h"
#include "agent/faults/recordings.h"
#include "agent/faults/sanitizer.h"
#include "jdbg/internal/keeper.pb.h"

namespace jdbg::agent {

// Collects the evidence of one program's failure. It lives in the program's keeper, so it works
// with no client and no `serve`.
class FaultCatcher {
 public:
  using Progress = std::function<void(const std::string&)>;

  FaultCatcher(const internal::KeeperStart& start, Recordings& recordings, Progress progress);

  // Adds to the command what catching needs.
  absl::Status Prepare(Command& command);
  void OnStarted(pid_t program) { cpu_.set_program(program); }

  // After Prepare: why a GPU fault would go unseen, then the next step on a new line. Else empty.
  const std::string& unchecked_reason() const { return unchecked_reason_; }

  // Call it every kWatchInterval, and when `fd` is readable. Returns false once a snapshot is
  // complete, or a sanitizer has no more to say.
  bool Watch();
  static constexpr absl::Duration kWatchInterval = absl::Milliseconds(50);
  int fd() const { return notices_.get(); }

  void TakeSnapshot(const std::vector<pid_t>& processes);

  // The processes are about to be told to end. What they do then is no evidence.
  void StopListening();
  // Once every process is gone. Adds the evidence, if anything went wrong, and corrects the
  // outcome.
  void Finish(v1::Exit& exit);

 private:
  void NoteIfBlind(const std::string& cause);
  void ReadNotices();
  void KeepRecording();
  void KeepFiles();
  void DescribeRun(const v1::Exit& exit);

  const internal::KeeperStart& start_;
  Recordings& recordings_;
  const Progress progress_;
  const System system_;
  v1::Evidence evidence_;
  KernelLog log_;
  CrashStore store_;
  const absl::StatusOr<Path> folder_;
  GpuDumps dumps_;
  CpuEvidence cpu_;
  Fd notices_;
  std::optional<SanitizedRun> sanitized_;
  // The one that has used the GPU wrongly, if that is known.
  pid_t gpu_process_ = 0;
  std::string no_dump_reason_;
  std::string no_recorder_reason_;
  std::string unchecked_reason_;
  bool has_checks_ = false;
  bool is_taking_snapshot_ = false;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_FAULT_CATCHER_H_
