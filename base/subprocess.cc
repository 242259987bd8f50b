#include "base/subprocess.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <climits>
#include <csignal>
#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/shell.h"

namespace jdbg {
namespace {

// What the child tells its parent when it cannot become the program.
struct Failure {
  enum Step { kSetUp, kFolder, kExec } step;
  int error;
};

// Everything that the child needs, made beforehand because it may not allocate.
struct ExecArguments {
  const Command& command;
  const char* program;
  std::vector<char*> arguments;
  std::vector<char*> environment;
  // The descriptors to pass on, and last the pipe for a Failure.
  std::vector<int> fds;
  pid_t parent;
};

std::vector<char*> NullTerminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

bool RenumberDescriptors(std::vector<int>& fds) {
  const int count = static_cast<int>(fds.size());
  // Move all out of the way first: one's source may be another's destination.
  for (int& fd : fds) {
    const int copy = fcntl(fd, F_DUPFD_CLOEXEC, count);
    if (copy < 0) return false;
    fd = copy;
  }
  for (int i = 0; i < count; ++i) {
    if (syscall(SYS_dup3, fds[i], i, i == count - 1 ? O_CLOEXEC : 0) < 0) return false;
    fds[i] = i;
  }
  closefrom(count);
  return true;
}

bool Isolate(Isolation isolation) {
  switch (isolation) {
    case Isolation::kNone:
      return true;
    case Isolation::kProcessGroup:
      return setpgid(0, 0) == 0;
    case Isolation::kSession:
      return setsid() >= 0;
    case Isolation::kSessionWithTerminal:
      return setsid() >= 0 && ioctl(STDIN_FILENO, TIOCSCTTY, 0) == 0;
  }
  return false;
}

void ResetSignals() {
  // All zeros are SIG_DFL, in the kernel's layout too.
  const struct sigaction by_default = {};
  for (int number = 1; number < NSIG; ++number) {
    syscall(SYS_rt_sigaction, number, &by_default, nullptr, NSIG / CHAR_BIT);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

// Runs in the child, and returns only on failure. It asks the kernel itself for dup3 and sigaction,
// since ThreadSanitizer's take a lock that another thread may have held at the fork.
Failure::Step BecomeProgram(ExecArguments& exec) {
  const Command& command = exec.command;
  if (!RenumberDescriptors(exec.fds) || !Isolate(command.isolation)) return Failure::kSetUp;
  if (command.dies_with_parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != exec.parent) return Failure::kSetUp;
  }
  if (!command.folder.empty() && chdir(command.folder.c_str()) != 0) return Failure::kFolder;
  ResetSignals();
  execve(exec.program, exec.arguments.data(), exec.environment.data());
  return Failure::kExec;
}

absl::Status Explain(const Failure& failure, const Command& command, const Path& program) {
  if (failure.step == Failure::kFolder) {
    return WithNextStep(ErrnoError("enter the folder " + command.folder.string(), failure.error),
                        "Create it, or choose another working folder.");
  }
  absl::Status error = ErrnoError("start " + program.string(), failure.error);
  if (failure.step != Failure::kExec) return error;
  if (failure.error == ENOEXEC) {
    return WithNextStep(error,
                        "It is built for another CPU, or is a script without a #! line. Build it "
                        "for the machine that runs it.");
  }
  if (failure.error == ENOENT && IsFile(program)) {
    return WithNextStep(error,
                        "The file exists, but its loader or #! interpreter does not. Check its "
                        "CPU architecture, or the script's first line and line ends.");
  }
  if (failure.error == ENOENT) return WithNextStep(error, "Check the path.");
  if (IsFolder(program)) return WithNextStep(error, "It is a folder. Name a program in it.");
  if (failure.error == EACCES) return WithNextStep(error, "Make it executable with chmod +x.");
  return error;
}

}  // namespace

ExitStatus ExitStatus::FromWaitStatus(int status) {
  if (WIFSIGNALED(status)) return {.signal = WTERMSIG(status)};
  return {.code = WEXITSTATUS(status)};
}

std::string ExitStatus::Describe() const {
  if (signal == 0) return absl::StrCat("exited with code ", code);
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? absl::StrCat("was killed by SIG", name)
                         : absl::StrCat("was killed by signal ", signal);
}

absl::StatusOr<Subprocess> Subprocess::Start(const Command& command) {
  if (command.arguments.empty()) return absl::InvalidArgumentError("the command is empty");
  Environment environment = command.environment ? *command.environment : CurrentEnvironment();
  const std::vector<std::string> entries = FormatEnvironment(environment);
  Path program = command.arguments.front();
  if (!absl::StrContains(program.string(), '/')) {
    const std::optional<Path> found = FindExecutable(program, environment["PATH"]);
    if (!found) {
      return absl::NotFoundError(
          program.string() + " is not installed, or not on PATH\nInstall it, or give its path.");
    }
    program = std::filesystem::absolute(*found);
  }
  ASSIGN_OR_RETURN(Fd null, OpenFile("/dev/null", O_RDWR));
  ASSIGN_OR_RETURN(Pipe report, MakePipe());
  ExecArguments exec{
      command, program.c_str(), NullTerminated(command.arguments), NullTerminated(entries),
      {},      getpid()};
  for (int fd : command.fds) exec.fds.push_back(fd == kNullFd ? null.get() : fd);
  exec.fds.push_back(report.write.get());
  ASSIGN_OR_RETURN(Pipe gate, MakePipe());

  // Unlike fork, _Fork skips gRPC's fork handlers, which can abort the child.
  const pid_t pid = _Fork();
  if (pid < 0) return ErrnoError("start " + program.string());
  if (pid == 0) {
    if (command.before_start) {
      gate.write.Close();
      char nothing = 0;
      std::ignore = TEMP_FAILURE_RETRY(read(gate.read.get(), &nothing, 1));
    }
    const Failure failure{BecomeProgram(exec), errno};
    _exit(write(exec.fds.back(), &failure, sizeof failure) < 0 ? 126 : 127);
  }
  Subprocess child(pid, command.isolation != Isolation::kNone);
  if (IsLogging()) {
    HideFromLog(command.arguments);
    Log(kLogProcess, absl::StrCat(pid, " starts: ", ShellJoin(command.arguments)));
  }
  if (command.before_start) command.before_start(pid);
  gate.write.Close();
  report.write.Close();
  ASSIGN_OR_RETURN(std::string bytes, ReadUpTo(report.read.get(), sizeof(Failure)));
  if (bytes.size() < sizeof(Failure)) return child;
  Failure failure{};
  std::memcpy(&failure, bytes.data(), sizeof failure);
  return Explain(failure, command, program);
}

Subprocess::Subprocess(Subprocess&& other) noexcept
    : pid_(other.Release()), leads_group_(other.leads_group_), exit_(other.exit_) {}

Subprocess::~Subprocess() {
  if (pid_ < 0) return;
  Signal(SIGKILL);
  Wait();
}

void Subprocess::Signal(int signal) const {
  if (exit_ || pid_ < 0) return;
  if (!leads_group_ || kill(-pid_, signal) != 0) kill(pid_, signal);
}

bool Subprocess::Reap(int flags) {
  int status = 0;
  if (!exit_ && TEMP_FAILURE_RETRY(waitpid(pid_, &status, flags)) != 0) {
    exit_ = ExitStatus::FromWaitStatus(status);
    Log(kLogProcess, absl::StrCat(pid_, " ", exit_->Describe()));
  }
  return exit_.has_value();
}

ExitStatus Subprocess::Wait() {
  Reap(0);
  return *exit_;
}

std::optional<ExitStatus> Subprocess::WaitFor(absl::Duration timeout) {
  const absl::Time deadline = MonotonicNow() + timeout;
  while (!Reap(WNOHANG) && MonotonicNow() < deadline) absl::SleepFor(absl::Milliseconds(2));
  return exit_;
}

pid_t Subprocess::Release() { return std::exchange(pid_, -1); }

absl::StatusOr<CommandResult> RunAndCapture(Command command, absl::Duration timeout) {
  ASSIGN_OR_RETURN(Pipe output, MakePipe());
  ASSIGN_OR_RETURN(Pipe errors, MakePipe());
  command.fds = {command.fds.front(), output.write.get(), errors.write.get()};
  ASSIGN_OR_RETURN(Subprocess child, Subprocess::Start(command));
  output.write.Close();
  errors.write.Close();

  const absl::Time deadline = MonotonicNow() + timeout;
  CommandResult result;
  bool has_exited = false;
  while ((output.read.valid() || errors.read.valid()) && MonotonicNow() < deadline) {
    const std::optional<int> ready =
        WaitReadable({errors.read.get(), output.read.get()}, absl::Milliseconds(100));
    // A daemon that the child left behind may hold the pipes open for ever.
    if (!ready && has_exited) break;
    has_exited = child.WaitFor(absl::ZeroDuration()).has_value();
    if (!ready) continue;
    const bool is_output = *ready == output.read.get();
    ASSIGN_OR_RETURN(std::string data, ReadSome(*ready));
    (is_output ? result.output : result.errors) += data;
    if (data.empty()) (is_output ? output : errors).read.Close();
  }
  const std::optional<ExitStatus> exit = child.WaitFor(deadline - MonotonicNow());
  if (!exit) {
    return absl::DeadlineExceededError(absl::StrCat(
        command.arguments.front(), " did not finish in ", absl::FormatDuration(timeout)));
  }
  result.exit = *exit;
  return result;
}

absl::StatusOr<ExitStatus> Run(const Command& command) {
  ASSIGN_OR_RETURN(Subprocess child, Subprocess::Start(command));
  return child.Wait();
}

}  // namespace jdbg
