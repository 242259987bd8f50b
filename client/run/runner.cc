#include "client/run/runner.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <optional>

#include "absl/strings/str_cat.h"
#include "client/run/program_input.h"
#include "client/terminal/messages.h"
#include "client/terminal/signal_watcher.h"
#include "client/terminal/tty.h"
#include "proto/fields.h"

namespace jdbg {
namespace {

// A program may ignore Ctrl-C, but must not trap its user.
constexpr int kInterruptsToEnd = 3;

v1::StartSession MakeRequest(const Launch& launch, Environment environment) {
  for (const auto& [name, value] : launch.variables) environment[name] = value;
  v1::StartSession start = launch.SessionSettings();
  v1::Process& process = *start.mutable_program();
  process.add_arguments(launch.program);
  for (const std::string& argument : launch.arguments) process.add_arguments(argument);
  *process.mutable_environment() = ToField(environment);
  process.set_folder(launch.folder);
  return start;
}

class RunningProgram {
 public:
  absl::Status Start(AgentClient& agent, const Launch& launch, const LeaseListener& on_lease) {
    ASSIGN_OR_RETURN(session_, RemoteSession::Start(
                                   agent, MakeRequest(launch, agent.login_environment()),
                                   {.on_output = std::bind_front(&RunningProgram::OnOutput, this),
                                    .on_lease = on_lease}));
    return absl::OkStatus();
  }

  RemoteSession::Outcome Wait(absl::Duration timeout) {
    const SignalWatcher signals({SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGWINCH},
                                std::bind_front(&RunningProgram::OnSignal, this));
    const std::unique_ptr<InputForwarder> input = ForwardInputTo(*session_);
    const absl::Time deadline = absl::Now() + timeout;
    while (!session_->WaitFor(std::min(deadline - absl::Now(), absl::Milliseconds(200)))) {
      timed_out_ = absl::Now() >= deadline;
      if (timed_out_ || write_error_ != 0) {
        session_->End();
        break;
      }
    }
    return session_->Wait();
  }

  bool timed_out() const { return timed_out_; }
  int write_error() const { return write_error_; }

 private:
  void OnOutput(v1::Stream stream, absl::string_view data) {
    const int fd = stream == v1::STREAM_PROGRAM_ERRORS ? STDERR_FILENO : STDOUT_FILENO;
    if (!WriteAll(fd, data)) write_error_ = errno;
  }

  void OnSignal(int signal) {
    if (signal == SIGWINCH) return session_->Resize(CurrentTerminalSize());
    if (signal == SIGTERM || signal == SIGHUP ||
        (signal == SIGINT && ++interrupts_ >= kInterruptsToEnd)) {
      return session_->End();
    }
    session_->Signal(signal);
  }

  std::atomic<int> write_error_ = 0;
  int interrupts_ = 0;
  bool timed_out_ = false;
  std::unique_ptr<RemoteSession> session_;
};

}  // namespace

absl::StatusOr<int> RunProgram(AgentClient& agent, const Launch& launch, absl::Duration timeout) {
  std::optional<KeyPassthrough> keys;
  // Until the board is ours, Ctrl-C is for leaving the queue.
  const LeaseListener on_lease = [&](const v1::LeaseEvent& event) {
    keys.reset();
    if (launch.on_lease) launch.on_lease(event);
    if (launch.terminal && event.has_granted()) keys.emplace(KeyPassthrough::Signals::kOnBoard);
  };
  if (launch.terminal) keys.emplace(KeyPassthrough::Signals::kOnBoard);
  RunningProgram run;
  RETURN_IF_ERROR(run.Start(agent, launch, on_lease));
  ASSIGN_OR_RETURN(const ExitStatus exit, run.Wait(timeout));
  keys.reset();

  const std::string name = launch.program.filename();
  // As in `jdbg run app | head`, where a local program would die of SIGPIPE without a word.
  if (run.write_error() == EPIPE) return ExitStatus{.signal = SIGPIPE}.ShellCode();
  if (run.write_error() != 0) return ErrnoError("write the output of " + name, run.write_error());
  if (run.timed_out()) {
    Tell(absl::StrCat(name, " was ended after the timeout of ", absl::FormatDuration(timeout)));
    return kExitTimedOut;
  }
  if (exit.signal != 0 && exit.signal != SIGINT) Tell(name + " " + exit.Describe());
  return exit.ShellCode();
}

}  // namespace jdbg
