#ifndef JDBG_AGENT_FAULTS_CPU_EVIDENCE_H_
#define JDBG_AGENT_FAULTS_CPU_EVIDENCE_H_

#include <map>
#include <optional>
#include <vector>

#include "agent/faults/backtrace.h"
#include "agent/faults/notices.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::agent {

// Adds to the evidence where a program's threads crashed or hang. The first crash counts.
class CpuEvidence {
 public:
  // `core` is the file to write, or empty.
  CpuEvidence(Path core, bool is_tegra, v1::Evidence& evidence)
      : core_(std::move(core)), is_tegra_(is_tegra), evidence_(evidence) {}

  void set_program(pid_t pid) { program_ = pid; }

  // Decides whether it tells of a crash.
  void OnNotice(const ReceivedNotice& notice);

  // A crash that is known only by the way in which the process ended. `child` is zero for the
  // program.
  void AddUnseenCrash(int signal, pid_t child, const std::string& reason);

  // Notes where each thread of the process stands. Python's threads are then asked for their
  // frames, which they give as notices.
  void AddHungProcess(pid_t pid);
  bool awaits_answers() const { return unanswered_ > 0; }
  void GroupHungThreads();

 private:
  struct Fault {
    siginfo_t signal;
    ThreadState state;
    bool was_handled = false;
  };
  struct HungThread {
    std::string process;
    std::vector<v1::Frame> frames;
  };

  // The fault whose handler the thread is in, if any.
  static std::optional<Fault> FindHandledFault(const Unwinder& unwinder, const ThreadState& state,
                                               const std::vector<v1::Frame>& frames);
  void AddCrash(pid_t pid, Unwinder& unwinder, const Fault& fault,
                const std::vector<v1::Frame>& python_frames);
  void AddProcess(const ThreadState& state);
  bool has_crash() const { return evidence_.cpu_crash().signal() != 0; }

  const Path core_;
  const bool is_tegra_;
  v1::Evidence& evidence_;
  pid_t program_ = 0;
  std::map<pid_t, HungThread> hung_;
  int unanswered_ = 0;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_CPU_EVIDENCE_H_
