#ifndef JDBG_AGENT_FAULTS_TRACER_H_
#define JDBG_AGENT_FAULTS_TRACER_H_

#include <csignal>
#include <functional>
#include <optional>

#include "base/files.h"

namespace jdbg::agent {

bool IsCrash(int signal);

// Why tracing would change what the program does. Empty if it would not.
std::string ReasonNotToTrace(const Path& program);

// Lets a seized thread go on as if untraced, from the stop that waitpid gave this status for.
void ResumeTraced(pid_t thread, int status);

// Traces one process and its threads, only to see it at the moment of a crash. Its children and
// system calls are left alone, and every signal is passed on.
class Tracer {
 public:
  // The thread is stopped during the call. There is no signal when Interrupt stopped it.
  using Listener = std::function<void(pid_t thread, const std::optional<siginfo_t>& signal)>;

  explicit Tracer(Listener listener) : listener_(std::move(listener)) {}

  absl::Status Seize(pid_t pid);
  // Has the listener called for the main thread.
  void Interrupt();
  // Takes each status of waitpid that says stopped.
  void OnStop(pid_t thread, int status);

 private:
  void OnSignal(pid_t thread, int signal);

  const Listener listener_;
  pid_t pid_ = 0;
  bool is_interrupting_ = false;
  // A handler that logs a crash and raises it again hides the address.
  std::optional<siginfo_t> last_handled_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_TRACER_H_
