#ifndef JDBG_AGENT_SESSIONS_SAFE_DETACH_H_
#define JDBG_AGENT_SESSIONS_SAFE_DETACH_H_

#include <sys/types.h>

namespace jdbg::agent {

// For a debugger that is about to be ended while it is attached. A process that is left inside a
// function which the debugger called would crash when that returns. This lets each such call
// finish, or else unwinds it. `commands` and `replies` are the debugger's MI pipes, and do not
// block.
void FinishDebuggerCalls(pid_t debugger, int commands, int replies);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_SAFE_DETACH_H_
