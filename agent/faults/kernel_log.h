#ifndef JDBG_AGENT_FAULTS_KERNEL_LOG_H_
#define JDBG_AGENT_FAULTS_KERNEL_LOG_H_

#include <sys/types.h>

#include <deque>
#include <set>
#include <string>
#include <vector>

#include <map>
#include "agent/platform/system.h"
#include "jdbg/v1/sessions.pb.h"

namespace jdbg::agent {

bool ReportsGpuFault(const std::string& message);

// What the kernel logs from now on about this process's descendants.
class KernelLog {
 public:
  // `program_name` is the file name of the first of them.
  KernelLog(const System& system, std::string program_name);

  bool is_readable() const { return file_.valid(); }

  // Call it often: the kernel overwrites old lines, and a process that a line names may soon be
  // gone.
  void Read();

  // Reads the rest, once the processes are gone. This may wait a moment for a fault's owner.
  void Finish();

  // Adds the lines, and among them those that report a GPU fault. A fault counts unless the log
  // names another process as its owner.
  void AddTo(v1::Evidence& evidence) const;

  // Empty unless the kernel has killed one of the processes for lack of memory.
  std::string DescribeOutOfMemory(const v1::Exit& exit) const;

 private:
  // Lines that follow each other closely report one fault.
  struct GpuFault {
    bool IsAnothers() const;

    double last_seconds = 0;
    std::vector<std::string> lines;
    bool names_ours = false;
    bool names_another = false;
    // A card names the owner only once the driver has written that process's dump.
    bool awaits_owner = false;
    // The channels that it has ended, and the owners of all that the driver has listed.
    std::set<int> channels;
    std::map<int, bool> is_anothers_channel;
  };

  void AddLine(double seconds, const std::string& message);
  void AddGpuError(double seconds, const std::string& message, const std::string& line);
  void NoteOtherProcesses();
  bool IsAnotherProcess(pid_t pid) const;
  bool IsAnotherProcess(const std::string& name) const;

  const System& system_;
  const std::string program_name_;
  const Fd file_;
  const std::string earlier_memory_kills_;
  std::set<pid_t> other_processes_;
  std::string unread_;
  std::deque<std::string> lines_;
  std::vector<GpuFault> faults_;
  std::string memory_kill_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_KERNEL_LOG_H_
