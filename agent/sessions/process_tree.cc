#include "agent/sessions/process_tree.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "base/files.h"
#include "base/process_status.h"

namespace jdbg::agent {
namespace {

constexpr auto kTimeToExit = std::chrono::seconds(5);
// Past this, a process is stuck in a driver or belongs to root, and waiting longer will not help.
constexpr auto kTimeToDie = std::chrono::seconds(30);

std::multimap<pid_t, ProcessInfo> ProcessesByParent() {
  std::multimap<pid_t, ProcessInfo> processes;
  for (const pid_t pid : ListProcessIds()) {
    const std::vector<std::string> fields = ReadProcessStat(pid);
    ProcessInfo process{.pid = pid};
    if (fields.size() > 3 && absl::SimpleAtoi(fields[1], &process.parent) &&
        absl::SimpleAtoi(fields[3], &process.session)) {
      processes.emplace(process.parent, process);
    }
  }
  return processes;
}

std::vector<pid_t> FindTrees(const std::function<bool(const ProcessInfo&)>& is_root) {
  const std::multimap<pid_t, ProcessInfo> processes = ProcessesByParent();
  std::vector<pid_t> found = {getpid()};
  for (size_t next = 0; next < found.size(); ++next) {
    const auto [first, last] = processes.equal_range(found[next]);
    for (auto child = first; child != last; ++child) {
      if (next > 0 || is_root(child->second)) found.push_back(child->second.pid);
    }
  }
  found.erase(found.begin());
  return found;
}

// A debugger also stops a process for moments, as it tests a condition.
bool StaysStopped(pid_t pid) {
  constexpr int kLooks = 40;
  for (int look = 0; look < kLooks; ++look) {
    const std::string state = ReadProcessStatus(pid)["State"];
    if (!state.empty() && state[0] != 't' && state[0] != 'Z') return false;
    absl::SleepFor(absl::Milliseconds(5));
  }
  return true;
}

}  // namespace

void AdoptOrphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

std::vector<pid_t> ListDescendants() {
  return FindTrees([](const ProcessInfo&) { return true; });
}

std::vector<pid_t> ListAttachedProcesses(pid_t debugger) {
  std::vector<pid_t> pids = ListProcessIds();
  std::erase_if(pids, [id = std::to_string(debugger)](pid_t pid) {
    std::map<std::string, std::string> status = ReadProcessStatus(pid);
    return status["TracerPid"] != id || status["PPid"] == id;
  });
  return pids;
}

void PauseAttachedProcesses(pid_t debugger) {
  for (const pid_t pid : ListAttachedProcesses(debugger)) {
    // One that waits for SIGINT would take it unseen by the debugger, as an order to quit.
    if (IsInSignalMask(ReadProcessStatus(pid)["SigBlk"], SIGINT) || StaysStopped(pid)) continue;
    kill(pid, SIGINT);
    const auto deadline = std::chrono::steady_clock::now() + kTimeToExit;
    while (!StaysStopped(pid) && std::chrono::steady_clock::now() < deadline) {
      absl::SleepFor(absl::Milliseconds(10));
    }
  }
}

void EndChildren(const std::function<bool(const ProcessInfo&)>& is_chosen,
                 const std::function<void()>& reap) {
  const auto start = std::chrono::steady_clock::now();
  bool asked = false;
  for (absl::Duration pause = absl::Milliseconds(1);;
       pause = std::min(2 * pause, absl::Milliseconds(100))) {
    const std::vector<pid_t> remaining = FindTrees(is_chosen);
    const auto waited = std::chrono::steady_clock::now() - start;
    if (remaining.empty() || waited > kTimeToDie) return;
    for (pid_t pid : remaining) {
      // Only once: a process that starts during the wait may be part of the clean-up.
      if (!asked) {
        kill(pid, SIGTERM);
        kill(pid, SIGCONT);
      } else if (waited > kTimeToExit) {
        kill(pid, SIGKILL);
      }
    }
    asked = true;
    absl::SleepFor(pause);
    if (reap) {
      reap();
    } else {
      for (pid_t pid : remaining) waitpid(pid, nullptr, WNOHANG);
    }
  }
}

}  // namespace jdbg::agent
