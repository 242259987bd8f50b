#include "agent/server/home.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <csignal>

#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/unix_socket.h"

namespace jdbg::agent {
namespace {

constexpr const char* kServingLock = "serving.lock";
constexpr const char* kUseLock = "use.lock";

absl::Status CheckOwnFolder(const Path& folder) {
  struct stat facts {};
  if (stat(folder.c_str(), &facts) != 0 || facts.st_uid == geteuid()) return absl::OkStatus();
  return absl::PermissionDeniedError(
      folder.string() +
      " belongs to another user, and each user needs an agent's folder of its own");
}

}  // namespace

absl::StatusOr<Home> Home::Enter(const Path& folder) {
  // Boards that share a home folder over NFS each need their own socket.
  utsname system{};
  uname(&system);
  const Path absolute = std::filesystem::absolute(folder);
  const Path private_folder = absolute / "run" / system.nodename;
  RETURN_IF_ERROR(MakeFolders(private_folder.parent_path(), S_IRWXU));
  // Or `sudo -E jdbg` would leave a server with root's rights where the folder's owner reaches it.
  RETURN_IF_ERROR(CheckOwnFolder(private_folder.parent_path()));
  RETURN_IF_ERROR(MakeFolders(private_folder, S_IRWXU));
  RETURN_IF_ERROR(CheckOwnFolder(private_folder));
  // This mode is what keeps other users away from the socket.
  if (chmod(private_folder.c_str(), S_IRWXU) != 0 || chdir(private_folder.c_str()) != 0) {
    return ErrnoError("use " + private_folder.string());
  }
  return Home(absolute, private_folder);
}

absl::StatusOr<Fd> Home::Lock(const char* name, int operation) const {
  return LockFile(private_ / name, operation);
}

absl::StatusOr<Fd> Home::TryLockServing() const { return Lock(kServingLock, LOCK_EX | LOCK_NB); }

absl::StatusOr<Fd> Home::TryLockIdle() const { return Lock(kUseLock, LOCK_EX | LOCK_NB); }

absl::StatusOr<Fd> Home::LockInUse() const { return Lock(kUseLock, LOCK_SH); }

absl::StatusOr<Fd> Home::LockStarting() const { return Lock("starting.lock", LOCK_EX); }

std::optional<Home::Server> Home::Connect() {
  absl::StatusOr<Fd> connection = ConnectToSocket(kSocket);
  const std::optional<ucred> peer = connection.ok() ? PeerOf(*connection) : std::nullopt;
  if (!peer) return std::nullopt;
  return Server{*std::move(connection), peer->pid};
}

absl::Status Home::StopServer() const {
  // The pid is zero when the server runs in another pid namespace.
  if (const std::optional<Server> server = Connect(); server && server->pid > 0) {
    kill(server->pid, SIGTERM);
  }
  // Longer than the ending of a session can take.
  const absl::Time deadline = MonotonicNow() + absl::Seconds(45);
  while (absl::IsUnavailable(TryLockServing().status())) {
    if (MonotonicNow() > deadline) return absl::DeadlineExceededError("the agent did not stop");
    absl::SleepFor(absl::Milliseconds(5));
  }
  return absl::OkStatus();
}

}  // namespace jdbg::agent
