#include "client/lib/run/runner.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <latch>
#include <optional>

#include <cstring>
#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

constexpr size_t kOutputKept = 1 << 20;

v1::StartSession DescribeStart(const AgentClient& agent, const Launch& launch,
                               const RunOptions& options) {
  v1::StartSession start = launch.SessionSettings();
  *start.mutable_program() = launch.Process(agent.login_environment());
  if (options.catch_faults) *start.mutable_catch_faults() = *options.catch_faults;
  start.mutable_note()->set_program(launch.program);
  start.mutable_note()->set_catches_faults(start.has_catch_faults());
  *start.mutable_timeout() = options.timeout;
  return start;
}

class RunningProgram {
 public:
  RunningProgram(const RunOptions& options, ProgramIo& io) : options_(options), io_(io) {}

  absl::Status Start(AgentClient& agent, const Launch& launch, RemoteSession::Handlers handlers) {
    const v1::StartSession start = DescribeStart(agent, launch, options_);
    handlers.on_output = std::bind_front(&RunningProgram::OnOutput, this);
    ASSIGN_OR_RETURN(session_, options_.kept
                                   ? RemoteSession::Resume(agent, *options_.kept, handlers)
                                   : RemoteSession::Start(agent, start, handlers));
    if (options_.kept && launch.terminal) session_->Resize(*launch.terminal);
    return absl::OkStatus();
  }

  RemoteSession::Outcome Wait(const Job& job) {
    io_.Connect(*session_, options_.catch_faults.has_value());
    is_connected_.count_down();
    const std::stop_callback end(job.stop_token(), [this] { session_->End(); });
    RemoteSession::Outcome outcome = session_->Wait();
    was_cancelled_ = io_.Disconnect() || job.is_cancelled();
    return outcome;
  }

  bool timed_out() const { return exit().timeout_seconds() > 0; }
  bool was_cancelled() const { return was_cancelled_; }
  int write_error() const { return write_error_; }
  const v1::Exit& exit() const { return session_->exit(); }
  const std::string& last_output() const { return last_output_; }

 private:
  void OnOutput(v1::Stream stream, absl::string_view data) {
    // Whoever has seen output may send the program a signal.
    is_connected_.wait();
    if (const int error = io_.Write(stream, data); error != 0) {
      write_error_ = error;
      session_->End();
    }
    // At a line's end if it can, since half of a secret would not be recognised.
    if (last_output_.size() > 2 * kOutputKept) {
      last_output_.erase(0, std::max(kOutputKept / 2, last_output_.rfind('\n', kOutputKept) + 1));
    }
    absl::StrAppend(&last_output_, data);
  }

  const RunOptions& options_;
  ProgramIo& io_;
  std::latch is_connected_{1};
  std::string last_output_;
  std::atomic<int> write_error_ = 0;
  bool was_cancelled_ = false;
  std::unique_ptr<RemoteSession> session_;
};

}  // namespace

absl::StatusOr<std::string> StartDetached(AgentClient& agent, const Launch& launch,
                                          const RunOptions& options) {
  v1::StartSession start = DescribeStart(agent, launch, options);
  start.set_is_detached(true);
  ASSIGN_OR_RETURN(const v1::SessionEvent::Opened opened,
                   RemoteSession::StartAndLeave(agent, start, launch.on_lease));
  for (const std::string& warning : opened.warnings()) agent.job().Warn(warning);
  return opened.id();
}

absl::StatusOr<RunResult> RunProgram(AgentClient& agent, const Launch& launch,
                                     const RunOptions& options, ProgramIo& io) {
  RunResult result;
  const absl::Cleanup restore_keys = [&] { io.PassKeys(false); };
  // Until the board is ours, Ctrl-C is for leaving the queue.
  const LeaseListener on_lease = [&](const v1::LeaseEvent& event) {
    io.PassKeys(false);
    if (launch.on_lease) launch.on_lease(event);
    if (event.has_granted()) result.changes = event.granted().changes();
    io.PassKeys(launch.terminal && event.has_granted());
  };
  const auto on_warning = [&](const std::string& warning) {
    io.PassKeys(false);
    agent.job().Warn(warning);
    io.PassKeys(launch.terminal.has_value());
  };
  // The program is past reading keys by then.
  const auto on_progress = [&](const std::string& text) {
    io.PassKeys(false);
    agent.job().Tell(text);
  };
  io.PassKeys(launch.terminal.has_value());
  RunningProgram run(options, io);
  RETURN_IF_ERROR(run.Start(
      agent, launch, {.on_lease = on_lease, .on_warning = on_warning, .on_progress = on_progress}));
  result.start = absl::Now();
  ASSIGN_OR_RETURN(const ExitStatus exit, run.Wait(agent.job()));
  result.duration = absl::Seconds(run.exit().seconds());
  io.PassKeys(false);

  const std::string name = launch.program.filename();
  // As in `jdbg run app | head`, where a local program would die of SIGPIPE without a word.
  if (run.write_error() == EPIPE) {
    return RunResult{.code = ExitStatus{.signal = SIGPIPE}.ShellCode(),
                     .outcome = "lost the reader of its output",
                     .was_cancelled = true};
  }
  if (run.write_error() != 0) return ErrnoError("write the output of " + name, run.write_error());
  result.code = run.timed_out() ? kExitTimedOut : exit.ShellCode();
  result.outcome = run.timed_out()
                       ? "was ended after the timeout of " +
                             absl::FormatDuration(absl::Seconds(run.exit().timeout_seconds()))
                       : exit.Describe();
  if (const v1::CpuCrash& crash = run.exit().evidence().cpu_crash();
      crash.was_handled() && !run.timed_out())
    result.outcome = absl::StrCat("crashed with SIG", sigabbrev_np(crash.signal()),
                                  ", and its handler ended it");
  if (const std::string& child = run.exit().evidence().cpu_crash().child();
      !child.empty() && !run.timed_out())
    result.outcome = absl::StrCat("started ", child, ", which ", result.outcome);
  result.signal = exit.signal;
  result.unchecked_reason = run.exit().unchecked_reason();
  result.out_of_memory = run.exit().out_of_memory();
  result.check_limits = run.exit().check_limits();
  // A suite has tests that need no GPU.
  if (result.check_limits.saw_no_cuda()) {
    const std::string cause = "the program made no CUDA call, or a script cleared its environment";
    if (launch.is_test) {
      result.check_limits.add_notes("Nothing was checked: " + cause + ".");
    } else {
      result.unchecked_reason =
          "nothing was checked: " + cause +
          "\nStart the program itself, and not a script that clears LD_PRELOAD.";
    }
  }
  result.timed_out = run.timed_out();
  result.had_strays = run.exit().had_strays();
  result.was_cancelled = run.was_cancelled();
  result.last_output = run.last_output();
  if (run.exit().has_evidence()) result.evidence = run.exit().evidence();
  // After a GPU fault, the signal is only the driver's way to end the program.
  const bool is_news =
      exit.signal != 0 && exit.signal != SIGINT && !run.exit().evidence().gpu_faulted();
  if (run.timed_out() || is_news) agent.job().Tell(name + " " + result.outcome);
  if (!result.out_of_memory.empty())
    agent.job().Tell("the board ran out of memory: " + result.out_of_memory);
  return result;
}

}  // namespace jdbg
