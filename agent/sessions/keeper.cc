#include "agent/sessions/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <memory>
#include <vector>

#include "agent/faults/fault_catcher.h"
#include "agent/sessions/login_limits.h"
#include "agent/sessions/process_tree.h"
#include "base/signal_queue.h"
#include "base/subprocess.h"
#include "jdbg/internal/keeper.pb.h"
#include "proto/fields.h"
#include "proto/framing.h"

namespace jdbg::agent {
namespace {

absl::StatusOr<pid_t> StartProcess(const internal::KeeperStart& start, FaultCatcher* catcher,
                                   internal::KeeperStarted& started) {
  Command command{.arguments = ToVector(start.process().arguments()),
                  .environment = ToEnvironment(start.process().environment()),
                  .folder = start.process().folder(),
                  .fds = {},
                  .isolation = start.controls_terminal() ? Isolation::kSessionWithTerminal
                                                         : Isolation::kSession,
                  .dies_with_parent = true};
  // Closed on return: a copy kept here would hide that the process has closed its own.
  std::vector<Fd> passed;
  for (uint32_t i = 0; i < start.descriptor_count(); ++i) {
    command.fds.push_back(passed.emplace_back(kFirstProcessFd + i).get());
  }
  if (start.is_test()) command.fds[STDERR_FILENO] = command.fds[STDOUT_FILENO];
  if (catcher != nullptr) RETURN_IF_ERROR(catcher->Prepare(command));
  started.mutable_warnings()->MergeFrom(start.warnings());
  if (catcher != nullptr && !catcher->unchecked_reason().empty()) {
    started.add_warnings(catcher->unchecked_reason());
  }
  // Not on the keeper itself, which must be free to write a core file.
  command.before_start = [&](pid_t pid) {
    for (const std::string& warning : ApplyLimits(start.limits(), pid))
      started.add_warnings(warning);
    if (catcher != nullptr) catcher->OnStarted(pid);
  };
  const mode_t own_umask = umask(start.limits().umask());
  absl::StatusOr<Subprocess> process = Subprocess::Start(command);
  umask(own_umask);
  RETURN_IF_ERROR(process.status());
  return process->Release();
}

// `serve` would too, but it may be gone.
void RemoveFolders(const internal::KeeperStart& start) {
  for (const std::string& folder : {start.scratch_folder(), start.recorder_folder()}) {
    if (!folder.empty()) RemoveTree(folder).IgnoreError();
  }
}

// Fails only when `serve` is gone, and then nobody is left to tell.
void Report(const internal::KeeperReport& report) {
  WriteFrame(kKeeperSocket, report).IgnoreError();
}

void ReportProgress(const std::string& text) {
  internal::KeeperReport report;
  report.set_progress(text);
  Report(report);
}

class Keeper {
 public:
  // `catcher` may be null. `output` may be a reading end of the process's output, to be waited for.
  Keeper(pid_t process, FaultCatcher* catcher, Recordings& recordings, Fd output)
      : process_(process), catcher_(catcher), recordings_(recordings), output_(std::move(output)) {
    exit_.set_failure("the program does not respond to SIGKILL; it may be stuck in a driver");
  }

  // Passes signals on until the process ends, or the session is to end.
  void Supervise(const SignalQueue& signals) {
    const absl::Duration interval =
        catcher_ != nullptr || output_.valid() ? FaultCatcher::kWatchInterval : absl::Seconds(5);
    const int notices = catcher_ != nullptr ? catcher_->fd() : -1;
    while (exit_.has_failure() || IsOutputOpen()) {
      const std::optional<int> ready =
          WaitReadable({kKeeperSocket, signals.fd(), notices}, interval);
      if (ready == kKeeperSocket && !Obey()) return;
      if (ready == signals.fd() && signals.Take() != SIGCHLD) return;
      ReapEnded();
      if (catcher_ == nullptr) {
        recordings_.Prune();
      } else if (!catcher_->Watch()) {
        return;
      }
    }
  }

  const v1::Exit& EndAll() {
    exit_.set_seconds(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count());
    if (catcher_ != nullptr) catcher_->StopListening();
    if (exit_.has_failure()) PauseAttachedProcesses(process_);
    // Most programs leave nothing behind, which spares the search through /proc.
    const bool has_ended_itself = !exit_.has_failure();
    if (ReapEnded()) {
      exit_.set_had_strays(has_ended_itself);
      EndChildren([](const ProcessInfo&) { return true; }, [this] { ReapEnded(); });
    }
    recordings_.ReadRemaining();
    if (!recordings_.check_limits().is_empty())
      *exit_.mutable_check_limits() = recordings_.check_limits().Describe();
    if (catcher_ != nullptr) catcher_->Finish(exit_);
    return exit_;
  }

 private:
  bool IsOutputOpen() const {
    pollfd hang_up{.fd = output_.get()};
    return output_.valid() && poll(&hang_up, 1, 0) == 0;
  }

  // Returns false when `serve` wants the session ended, or is gone.
  bool Obey() {
    internal::KeeperSignal request;
    if (!ReadFrame(kKeeperSocket, request).ok()) return false;
    if (!request.snapshot()) {
      kill(-process_, request.signal());
      return true;
    }
    // It may have ended just in time.
    ReapEnded();
    if (!exit_.has_failure() && !IsOutputOpen()) return true;
    exit_.set_timeout_seconds(request.timeout_seconds());
    if (catcher_ != nullptr) catcher_->TakeSnapshot(ListDescendants());
    return catcher_ != nullptr;
  }

  // Returns whether any child is left.
  bool ReapEnded() {
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
      if (!WIFSTOPPED(status)) {
        OnReaped(pid, ExitStatus::FromWaitStatus(status));
      } else {
        // It has stopped too late for a snapshot.
        ptrace(PTRACE_DETACH, pid, nullptr, nullptr);
      }
    }
    return pid == 0;
  }

  void OnReaped(pid_t pid, const ExitStatus& status) {
    if (pid != process_) return;
    if (status.signal != 0) {
      exit_.set_signal(status.signal);
    } else {
      exit_.set_code(status.code);
    }
  }

  const pid_t process_;
  FaultCatcher* const catcher_;
  Recordings& recordings_;
  const Fd output_;
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  // Holds a failure until the process has been reaped.
  v1::Exit exit_;
};

}  // namespace

absl::Status RunKeeper() {
  // Its own name keeps it out of a `pkill jdbg-agent`.
  prctl(PR_SET_NAME, "jdbg-keeper");
  AdoptOrphans();
  const SignalQueue signals({SIGCHLD, SIGTERM, SIGINT, SIGHUP});
  internal::KeeperStart start;
  RETURN_IF_ERROR(ReadFrame(kKeeperSocket, start));

  Recordings recordings(start.recorder_folder());
  std::unique_ptr<FaultCatcher> catcher;
  if (start.has_catch_faults())
    catcher = std::make_unique<FaultCatcher>(start, recordings, ReportProgress);
  // Never read. It only shows when the last writer has gone.
  const std::string output_path =
      "/proc/self/fd/" + std::to_string(kFirstProcessFd + STDOUT_FILENO);
  Fd output = start.is_test() ? OpenFile(output_path, O_RDONLY | O_NONBLOCK).value_or(Fd()) : Fd();
  internal::KeeperStarted started;
  const absl::StatusOr<pid_t> process = StartProcess(start, catcher.get(), started);
  started.set_pid(process.value_or(0));
  started.set_error_code(process.status().raw_code());
  started.set_error_message(std::string(process.status().message()));
  if (!process.ok()) {
    RemoveFolders(start);
    return WriteFrame(kKeeperSocket, started);
  }

  Keeper keeper(*process, catcher.get(), recordings, std::move(output));
  if (WriteFrame(kKeeperSocket, started).ok()) keeper.Supervise(signals);
  internal::KeeperReport report;
  *report.mutable_exit() = keeper.EndAll();
  RemoveFolders(start);
  Report(report);
  return absl::OkStatus();
}

}  // namespace jdbg::agent
