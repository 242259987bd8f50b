#include "client/lib/job/job.h"

#include <sys/file.h>

#include <atomic>
#include <optional>

#include "absl/strings/str_cat.h"
#include "base/log.h"
#include "base/process_kill.h"
#include "base/status.h"

namespace jdbg {
namespace {

// Ctrl-C reaches a tool too, which may die of it just before the job is cancelled.
constexpr absl::Duration kTimeForCancellation = absl::Milliseconds(100);

// While it exists, a cancellation kills the process that the command starts.
class KillOnCancel {
 public:
  KillOnCancel(const std::stop_token& token, Command& command) {
    command.before_start = [this, token](pid_t pid) {
      callback_.emplace(token, [pid] { KillProcessTree(pid); });
    };
  }

 private:
  std::optional<std::stop_callback<std::function<void()>>> callback_;
};

}  // namespace

struct Job::State {
  State(JobReporter its_reporter, std::stop_source its_stop)
      : reporter(std::move(its_reporter)), stop(std::move(its_stop)) {}

  const JobReporter reporter;
  std::stop_source stop;
  std::atomic<int> signal = SIGTERM;
  const Wakeup cancelled;
  const std::stop_callback<std::function<void()>> wake{stop.get_token(),
                                                       [this] { cancelled.Raise(); }};
};

Job::Job(JobReporter reporter, std::stop_source stop)
    : state_(std::make_shared<State>(std::move(reporter), std::move(stop))) {}

void Job::Cancel(int signal) const {
  state_->signal = signal;
  state_->stop.request_stop();
}

absl::Status Job::CheckCancelled() const {
  return is_cancelled() ? absl::CancelledError("it was cancelled") : absl::OkStatus();
}

std::stop_token Job::stop_token() const { return state_->stop.get_token(); }
int Job::cancel_fd() const { return state_->cancelled.fd(); }
int Job::cancelled_exit_code() const { return ExitStatus{.signal = state_->signal}.ShellCode(); }
const JobReporter& Job::reporter() const { return state_->reporter; }

void Job::Tell(absl::string_view message) const {
  Log(kLogMessage, message);
  if (reporter().on_message) reporter().on_message(JobReporter::Level::kInfo, message);
}

void Job::Warn(absl::string_view message) const {
  Log(kLogMessage, absl::StrCat("warning: ", message));
  if (reporter().on_message) reporter().on_message(JobReporter::Level::kWarning, message);
}

void Job::ShowOutput(absl::string_view text) const {
  if (reporter().on_output) reporter().on_output(text);
}

ProgressCallback Job::progress() const {
  return reporter().on_progress ? reporter().on_progress : [](uint64_t, uint64_t) {};
}

absl::StatusOr<ExitStatus> Job::RunTool(Command command) const {
  RETURN_IF_ERROR(CheckCancelled());
  ASSIGN_OR_RETURN(Pipe output, reporter().tool_fd == kNullFd ? MakePipe() : Pipe());
  const int fd = output.write.valid() ? output.write.get() : reporter().tool_fd;
  command.fds = {command.fds.front(), fd, fd};
  const KillOnCancel killer(stop_token(), command);
  ASSIGN_OR_RETURN(Subprocess tool, Subprocess::Start(command));
  output.write.Close();
  // A daemon that the tool leaves behind may hold the pipe open for ever.
  for (bool has_exited = false; output.read.valid() && !is_cancelled();) {
    if (WaitReadable({output.read.get()}, absl::Milliseconds(100))) {
      ASSIGN_OR_RETURN(const std::string text, ReadSome(output.read.get()));
      if (text.empty()) break;
      ShowOutput(text);
    } else if (std::exchange(has_exited, tool.WaitFor(absl::ZeroDuration()).has_value())) {
      break;
    }
  }
  const ExitStatus exit = tool.Wait();
  if (!exit.ok()) WaitReadable({cancel_fd()}, kTimeForCancellation);
  RETURN_IF_ERROR(CheckCancelled());
  return exit;
}

absl::StatusOr<CommandResult> Job::CaptureTool(Command command, absl::Duration timeout) const {
  RETURN_IF_ERROR(CheckCancelled());
  const KillOnCancel killer(stop_token(), command);
  absl::StatusOr<CommandResult> result = RunAndCapture(command, timeout);
  if (result.ok() && result->exit.signal != 0) WaitReadable({cancel_fd()}, kTimeForCancellation);
  RETURN_IF_ERROR(CheckCancelled());
  return result;
}

absl::StatusOr<Fd> Job::Lock(const Path& file, absl::string_view holder) const {
  RETURN_IF_ERROR(MakeFolders(file.parent_path()));
  for (bool is_first = true;; is_first = false) {
    absl::StatusOr<Fd> lock = LockFile(file, LOCK_EX | LOCK_NB);
    if (!absl::IsUnavailable(lock.status())) return lock;
    if (is_first) Tell(absl::StrCat("waiting for ", holder));
    if (WaitReadable({cancel_fd()}, absl::Milliseconds(50))) return CheckCancelled();
  }
}

}  // namespace jdbg
