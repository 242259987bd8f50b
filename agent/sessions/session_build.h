#ifndef JDBG_AGENT_SESSIONS_SESSION_BUILD_H_
#define JDBG_AGENT_SESSIONS_SESSION_BUILD_H_

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "agent/files/deploy_store.h"
#include "jdbg/v1/sessions.pb.h"

namespace jdbg::agent {

// The build that a session has pinned, from the queue to its exit. Thread-safe.
class SessionBuild {
 public:
  static absl::StatusOr<std::unique_ptr<SessionBuild>> Pin(DeployStore& store,
                                                           const v1::BuildPin& pin);
  ~SessionBuild() { Release(); }

  // Once the session has the board. If the build is not in the tree, this makes the request's
  // programs and search paths lead to it.
  absl::StatusOr<Deploy::Location> Start(v1::StartSession& request);
  // The program or its debugger, once that runs.
  void SetProcess(pid_t pid);
  // As Sessions.Repin. Returns the program's path.
  absl::StatusOr<Path> Repin(const v1::BuildPin& wanted);
  void Release();

 private:
  SessionBuild(Deploy& deploy, Deploy::PinHandle pin, std::string program)
      : deploy_(deploy), program_(std::move(program)), pin_(pin) {}

  Deploy& deploy_;
  std::string program_;
  std::mutex mutex_;
  std::optional<Deploy::PinHandle> pin_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_SESSION_BUILD_H_
