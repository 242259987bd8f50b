#ifndef JDBG_AGENT_SESSIONS_PROCESS_TREE_H_
#define JDBG_AGENT_SESSIONS_PROCESS_TREE_H_

#include <sys/types.h>

#include <functional>
#include <vector>

#include "base/subprocess.h"

namespace jdbg::agent {

struct ProcessInfo {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t session = 0;
};

// Makes this process the parent of every descendant that loses its own, so none can slip away by
// forking twice or starting a new session.
void AdoptOrphans();

// Of this process, parents first.
std::vector<pid_t> ListDescendants();

// Those that the debugger traces and has not started itself.
std::vector<pid_t> ListAttachedProcesses(pid_t debugger);

// Has the debugger stop what it has attached to. Told to quit while that runs, an old gdb leaves
// its breakpoints in it.
void PauseAttachedProcesses(pid_t debugger);

// Ends and reaps the chosen children of this process, with all their descendants. They get SIGTERM,
// so that a camera or a motor is released in order, and SIGKILL if they are still there later.
// A caller that wants their exit codes gives `reap`, which must not block.
void EndChildren(const std::function<bool(const ProcessInfo&)>& is_chosen,
                 const std::function<void()>& reap = nullptr);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_PROCESS_TREE_H_
