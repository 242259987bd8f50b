#ifndef JDBG_BASE_PROCESS_KILL_H_
#define JDBG_BASE_PROCESS_KILL_H_

#include <sys/types.h>

namespace jdbg {

// Ends a child of this process with all its descendants, whatever their process groups, in half a
// second at most. They get SIGTERM first, so that make can remove a file that is half written. The
// caller still reaps the child.
void KillProcessTree(pid_t child);

}  // namespace jdbg

#endif  // JDBG_BASE_PROCESS_KILL_H_
