#ifndef JDBG_AGENT_FAULTS_CORE_FILE_H_
#define JDBG_AGENT_FAULTS_CORE_FILE_H_

#include "agent/faults/thread_state.h"
#include "base/files.h"

namespace jdbg::agent {

// Writes a small ELF core file, whatever the board's core_pattern: one thread with its stack, and
// the start of each stretch of the process's own data.
absl::Status WriteCoreFile(const ThreadState& state, int signal, const Path& file);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_CORE_FILE_H_
