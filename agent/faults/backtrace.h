#ifndef JDBG_AGENT_FAULTS_BACKTRACE_H_
#define JDBG_AGENT_FAULTS_BACKTRACE_H_

// Even a stripped file has the tables to unwind with, and its build-id. So the board finds the
// frames, and the host, which has the symbols, finds their lines.

#include <sys/types.h>

#include <string>
#include <vector>

#include <memory>
#include "agent/faults/thread_state.h"
#include "jdbg/v1/agent.pb.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::agent {

class Unwinder {
 public:
  // `pid` may be any of the process's threads.
  explicit Unwinder(pid_t pid);
  ~Unwinder();

  // Function names are mangled.
  std::vector<v1::Frame> Backtrace(const ThreadState& thread);
  // Fewer bytes where its memory ends.
  std::string Read(uint64_t address, size_t size) const;

 private:
  struct State;
  const std::unique_ptr<State> state_;
};

// Of the process's program and libraries, in hex.
std::vector<std::string> BuildIds(pid_t pid);

// Fills in `library_folders`; and `loaded_files` and `build_ids`, if a library has been replaced.
void NoteLibraries(pid_t pid, v1::RunningProcess::Access& access);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_BACKTRACE_H_
