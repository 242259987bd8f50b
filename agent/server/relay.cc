#include "agent/server/relay.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "agent/probe/identity.h"
#include "agent/server/hello.h"
#include "agent/server/login_shell.h"
#include "agent/server/rights.h"
#include "agent/sessions/login_limits.h"
#include "base/clock.h"
#include "base/desktop.h"
#include "base/subprocess.h"
#include "jdbg/v1/agent.pb.h"
#include "proto/fields.h"
#include "proto/framing.h"
#include "proto/protocol.h"

namespace jdbg::agent {
namespace {

bool RunsThisBinary(pid_t pid) {
  std::error_code unknown;
  return std::filesystem::equivalent(absl::StrCat("/proc/", pid, "/exe"), "/proc/self/exe",
                                     unknown);
}

// A server from another binary, or from a login with other groups or lower limits, makes way as
// soon as nobody is using it.
absl::Status RetireOutdatedServer(const Home& home) {
  const absl::StatusOr<Fd> idle = home.TryLockIdle();
  if (!idle.ok()) return absl::OkStatus();
  std::optional<Home::Server> server = Home::Connect();
  if (!server) return absl::OkStatus();
  const bool is_current = RunsThisBinary(server->pid);
  const bool has_our_rights = Rights::Of(server->pid) == Rights::Of(getpid()) &&
                              CanGiveLimits(ReadLimits(server->pid), ReadLimits(getpid()));
  const bool is_reachable = server->pid > 0;
  server.reset();
  return (is_current && has_our_rights) || !is_reachable ? absl::OkStatus() : home.StopServer();
}

absl::StatusOr<Subprocess> StartServer(const Home& home) {
  ASSIGN_OR_RETURN(Fd log, OpenFile(home.errors(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND));
  return Subprocess::Start({.arguments = {std::filesystem::read_symlink("/proc/self/exe"), "serve",
                                          "--home", home.folder(), "--exit-when-idle"},
                            .fds = {kNullFd, log.get(), log.get()},
                            .isolation = Isolation::kSession});
}

absl::StatusOr<Home::Server> ConnectToServer(const Home& home) {
  // One starter at a time. The others find its server when their turn comes.
  ASSIGN_OR_RETURN(Fd starting, home.LockStarting());
  std::optional<Subprocess> started;
  const absl::Time deadline = MonotonicNow() + absl::Seconds(60);
  for (; MonotonicNow() < deadline; absl::SleepFor(absl::Milliseconds(2))) {
    if (std::optional<Home::Server> server = Home::Connect()) {
      if (started) started->Release();
      if (Rights::Of(server->pid).Exceed(Rights::Of(getpid()))) {
        return absl::PermissionDeniedError(
            "the running agent has more rights than this login, and is in use\nWait until its "
            "sessions have ended, or end them with `jdbg-agent stop`.");
      }
      return *std::move(server);
    }
    if (!started) {
      // A server that holds the lock and does not answer is on its way in or out.
      const absl::Status vacancy = home.TryLockServing().status();
      if (absl::IsUnavailable(vacancy)) continue;
      RETURN_IF_ERROR(vacancy);
      ASSIGN_OR_RETURN(Subprocess server, StartServer(home));
      started.emplace(std::move(server));
    } else if (const std::optional<ExitStatus> exit = started->WaitFor(absl::ZeroDuration())) {
      return absl::InternalError(
          absl::StrCat("`jdbg-agent serve` ", exit->Describe(), ": ",
                       absl::StripAsciiWhitespace(ReadFile(home.errors()).value_or(""))));
    }
  }
  return absl::DeadlineExceededError("`jdbg-agent serve` does not answer; see " +
                                     home.errors().string());
}

}  // namespace

absl::Status RelayStdio(const Home& home, const System& system) {
  RETURN_IF_ERROR(RetireOutdatedServer(home));
  ASSIGN_OR_RETURN(Fd in_use, home.LockInUse());
  ASSIGN_OR_RETURN(Home::Server found, ConnectToServer(home));

  v1::Greeting greeting;
  Environment environment =
      GetEnv(kLoginShellVariable).empty() ? CurrentEnvironment() : ReadTerminalEnvironment(home);
  UseUpgradedDriver(system, environment);
  *greeting.mutable_environment() = ToField(environment);
  *greeting.mutable_limits() = ReadLimits(getpid());
  greeting.set_desktop_boot_id(DesktopBootId());
  if (RunsThisBinary(found.pid)) *greeting.mutable_hello() = MakeHello(found.pid);
  if (!WriteAll(STDOUT_FILENO, kGreetingMarker)) return ErrnoError("greet the client");
  RETURN_IF_ERROR(WriteFrame(STDOUT_FILENO, greeting));

  if (!GetEnv(kLoginShellVariable).empty() && !AwaitInputWhileUnchanged()) return absl::OkStatus();

  // The thread may be stuck reading standard input until the process exits, so it keeps the socket.
  const int server = found.socket.Release();
  std::thread([server] {
    CopyUntilEnd(STDIN_FILENO, server);
    shutdown(server, SHUT_RDWR);
  }).detach();
  CopyUntilEnd(server, STDOUT_FILENO);
  return absl::OkStatus();
}

}  // namespace jdbg::agent
