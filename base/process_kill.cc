#include "base/process_kill.h"

#include <unistd.h>

#include <csignal>
#include <map>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/process_status.h"

namespace jdbg {
namespace {

constexpr absl::Duration kTimeToCleanUp = absl::Milliseconds(400);

// Start times by pid. With the start time, a pid that is used again is not taken for the same.
using ProcessSet = std::map<pid_t, std::string>;

// Empty for a process that has ended.
std::string StartTimeOf(const std::vector<std::string>& stat) {
  constexpr size_t kStartTimeField = 19;
  return stat.size() > kStartTimeField && stat[0] != "Z" ? stat[kStartTimeField] : "";
}

// Stops each and adds its children, until none can have started another unseen.
void StopWithDescendants(ProcessSet& processes) {
  for (size_t known = 0; known != processes.size();) {
    known = processes.size();
    for (const auto& [pid, start] : processes) kill(pid, SIGSTOP);
    for (const pid_t pid : ListProcessIds()) {
      const std::vector<std::string> stat = ReadProcessStat(pid);
      if (!StartTimeOf(stat).empty() && processes.contains(std::stoi(stat[1])))
        processes.emplace(pid, StartTimeOf(stat));
    }
  }
}

}  // namespace

void KillProcessTree(pid_t child) {
  const std::vector<std::string> stat = ReadProcessStat(child);
  if (StartTimeOf(stat).empty() || std::stoi(stat[1]) != getpid()) return;
  ProcessSet processes = {{child, StartTimeOf(stat)}};
  StopWithDescendants(processes);
  for (const int signal : {SIGTERM, SIGCONT}) {
    for (const auto& [pid, start] : processes) kill(pid, signal);
  }
  const absl::Time deadline = MonotonicNow() + kTimeToCleanUp;
  while (!processes.empty() && MonotonicNow() < deadline) {
    absl::SleepFor(absl::Milliseconds(5));
    std::erase_if(processes, [](const auto& process) {
      return StartTimeOf(ReadProcessStat(process.first)) != process.second;
    });
  }
  StopWithDescendants(processes);
  for (const auto& [pid, start] : processes) kill(pid, SIGKILL);
}

}  // namespace jdbg
