#ifndef JDBG_AGENT_FAULTS_THREAD_STATE_H_
#define JDBG_AGENT_FAULTS_THREAD_STATE_H_

#include <sys/procfs.h>
#include <sys/types.h>
#include <ucontext.h>

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

namespace jdbg::agent {

// A thread that stands still, with its registers at some point.
struct ThreadState {
  static ThreadState FromContext(pid_t thread, const mcontext_t& context);

  uint64_t stack_pointer() const;
  uint64_t pc() const;
  // For a thread that has just made a call: its state in that call. `top` is the word on its stack.
  ThreadState InCaller(uint64_t top) const;
  // In the order of their numbers in unwind tables.
  std::vector<uint64_t> DwarfRegisters() const;

  pid_t thread = 0;
  // As a core file has them.
  std::array<elf_greg_t, ELF_NGREG> registers{};
};

// Stops the threads of a descendant with ptrace, for as long as `visit` takes. The main thread is
// first. One that cannot be stopped, as in a driver, is left out.
void WithStoppedThreads(pid_t pid,
                        const std::function<void(const std::vector<ThreadState>&)>& visit);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_THREAD_STATE_H_
