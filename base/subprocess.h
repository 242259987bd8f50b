#ifndef JDBG_BASE_SUBPROCESS_H_
#define JDBG_BASE_SUBPROCESS_H_

#include <sys/types.h>
#include <unistd.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "base/environment.h"

namespace jdbg {

inline constexpr int kNullFd = -1;

enum class Isolation {
  kNone,
  kProcessGroup,
  kSession,              // Out of reach of the terminal and its Ctrl-C.
  kSessionWithTerminal,  // Its standard input becomes its controlling terminal.
};

struct Command {
  // The first is looked up in the PATH of `environment`.
  std::vector<std::string> arguments;
  // Unset, it is the caller's.
  std::optional<Environment> environment;
  Path folder;
  // The child's descriptors 0, 1, 2 and so on; kNullFd is /dev/null. It inherits no others.
  std::vector<int> fds = {kNullFd, STDOUT_FILENO, STDERR_FILENO};
  Isolation isolation = Isolation::kNone;
  // The kernel kills the child when the thread that started it ends.
  bool dies_with_parent = false;
  // Called once the child exists, and before it has become the program.
  std::function<void(pid_t)> before_start;
};

struct ExitStatus {
  static ExitStatus FromWaitStatus(int status);

  bool ok() const { return ShellCode() == 0; }
  int ShellCode() const { return signal != 0 ? 128 + signal : code; }
  // "exited with code 1", "was killed by SIGSEGV".
  std::string Describe() const;

  int code = 0;
  int signal = 0;
};

// A child process, killed if it still runs when this is destroyed. Safe to start while gRPC runs.
class Subprocess {
 public:
  // The child starts with every signal unblocked and at its default action.
  static absl::StatusOr<Subprocess> Start(const Command& command);

  Subprocess(Subprocess&& other) noexcept;
  Subprocess& operator=(Subprocess&&) = delete;
  ~Subprocess();

  pid_t pid() const { return pid_; }
  void Signal(int signal) const;
  ExitStatus Wait();
  std::optional<ExitStatus> WaitFor(absl::Duration timeout);

  // Lets the child run on; reaping it is then up to the caller.
  pid_t Release();

 private:
  Subprocess(pid_t pid, bool leads_group) : pid_(pid), leads_group_(leads_group) {}
  bool Reap(int flags);

  pid_t pid_;
  bool leads_group_;
  std::optional<ExitStatus> exit_;
};

struct CommandResult {
  ExitStatus exit;
  std::string output;
  std::string errors;
};

// Runs a command to its end and collects its standard output and standard error.
absl::StatusOr<CommandResult> RunAndCapture(Command command,
                                            absl::Duration timeout = absl::InfiniteDuration());

// Runs a command to its end on the descriptors that it names.
absl::StatusOr<ExitStatus> Run(const Command& command);

}  // namespace jdbg

#endif  // JDBG_BASE_SUBPROCESS_H_
