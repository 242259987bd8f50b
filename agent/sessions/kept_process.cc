#include "agent/sessions/kept_process.h"

#include <sys/socket.h>

#include "agent/sessions/process_tree.h"
#include "proto/framing.h"

namespace jdbg::agent {

absl::StatusOr<KeptProcess> KeptProcess::Start(
    const std::function<absl::StatusOr<internal::KeeperStart>()>& prepare,
    const std::vector<int>& fds, int lifeline) {
  ASSIGN_OR_RETURN(auto sockets, MakeSocketPair());
  // This path still names our own binary after an upgrade has replaced the file.
  Command command{.arguments = {"/proc/self/exe", "keep"},
                  .fds = {kNullFd, kNullFd, STDERR_FILENO, sockets.second.get(), lifeline},
                  .isolation = Isolation::kProcessGroup};
  command.fds.insert(command.fds.end(), fds.begin(), fds.end());
  ASSIGN_OR_RETURN(Subprocess keeper, Subprocess::Start(command));
  sockets.second.Close();

  ASSIGN_OR_RETURN(internal::KeeperStart start, prepare());
  start.set_descriptor_count(fds.size());
  internal::KeeperStarted started;
  absl::Status exchange = WriteFrame(sockets.first.get(), start);
  if (exchange.ok()) exchange = ReadFrame(sockets.first.get(), started);
  RETURN_IF_ERROR(WithContext(exchange, "the session's keeper did not start"));
  RETURN_IF_ERROR(
      absl::Status(static_cast<absl::StatusCode>(started.error_code()), started.error_message()));
  return KeptProcess(std::move(keeper), std::move(sockets.first), std::move(started));
}

void KeptProcess::Signal(int signal) const {
  internal::KeeperSignal request;
  request.set_signal(signal);
  // Fails only when the process is ending anyway.
  WriteFrame(socket_.get(), request).IgnoreError();
}

void KeptProcess::Snapshot(double timeout_seconds) const {
  internal::KeeperSignal request;
  request.set_snapshot(true);
  request.set_timeout_seconds(timeout_seconds);
  WriteFrame(socket_.get(), request).IgnoreError();
}

void KeptProcess::End() const { shutdown(socket_.get(), SHUT_WR); }

internal::KeeperReport KeptProcess::NextReport() {
  internal::KeeperReport report;
  const bool reported = ReadFrame(socket_.get(), report).ok();
  if (reported && !report.has_exit()) return report;
  const ExitStatus keeper_exit = keeper_.Wait();
  if (reported) return report;
  // Whatever `serve` starts stays in its kernel session, so a child in another is a stray.
  EndChildren([](const ProcessInfo& child) { return child.session != getsid(0); });
  report.mutable_exit()->set_failure("the session's keeper " + keeper_exit.Describe() +
                                     ", so the agent ended the program");
  return report;
}

}  // namespace jdbg::agent
