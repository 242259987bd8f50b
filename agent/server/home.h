#ifndef JDBG_AGENT_SERVER_HOME_H_
#define JDBG_AGENT_SERVER_HOME_H_

#include <sys/types.h>

#include <optional>
#include <utility>

#include "base/files.h"

namespace jdbg::agent {

// The agent's folder, and how its processes find each other there.
//
// File locks settle every race. `serve` holds the serving lock, so there is only one. Each
// connection and each session shares the use lock; whoever gets that one exclusively knows that
// `serve` is idle and will stay so. Whoever may start `serve` holds the starting lock.
class Home {
 public:
  // The socket, relative to the working folder, because a socket's path has only 108 bytes.
  static constexpr const char* kSocket = "socket";

  // Creates the folder if needed, and makes its private part this process's working folder.
  static absl::StatusOr<Home> Enter(const Path& folder);

  const Path& folder() const { return folder_; }
  Path deploys() const { return folder_ / "deploys"; }
  Path dumps() const { return folder_ / "dumps"; }
  const Path& scratch_records() const { return private_; }
  // What `serve` writes to its standard streams, which is nothing unless it fails.
  Path errors() const { return private_ / "serve.log"; }
  Path login_environment() const { return private_ / "login"; }
  Path log() const { return private_ / "agent.log"; }

  // The Fd that these return holds the lock. The two Try calls fail as Unavailable when it is busy.
  absl::StatusOr<Fd> TryLockServing() const;
  absl::StatusOr<Fd> TryLockIdle() const;
  absl::StatusOr<Fd> LockInUse() const;
  absl::StatusOr<Fd> LockStarting() const;

  struct Server {
    Fd socket;
    pid_t pid;
  };
  static std::optional<Server> Connect();

  // Asks a running `serve` to end its sessions and exit, and waits until it has.
  absl::Status StopServer() const;

 private:
  Home(Path folder, Path private_folder)
      : folder_(std::move(folder)), private_(std::move(private_folder)) {}

  absl::StatusOr<Fd> Lock(const char* name, int operation) const;

  Path folder_;
  Path private_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SERVER_HOME_H_
