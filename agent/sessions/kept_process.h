#ifndef JDBG_AGENT_SESSIONS_KEPT_PROCESS_H_
#define JDBG_AGENT_SESSIONS_KEPT_PROCESS_H_

#include <functional>
#include <utility>
#include <vector>

#include "base/subprocess.h"
#include "jdbg/internal/keeper.pb.h"

namespace jdbg::agent {

// A process that runs under a keeper (see keeper.h), as `serve` sees it.
class KeptProcess {
 public:
  // `fds` become the process's descriptors 0, 1, 2 and so on. `lifeline` may be kNullFd.
  // `prepare` runs once the keeper exists, so that the keeper removes what it makes if `serve`
  // dies.
  static absl::StatusOr<KeptProcess> Start(
      const std::function<absl::StatusOr<internal::KeeperStart>()>& prepare,
      const std::vector<int>& fds, int lifeline);

  pid_t pid() const { return static_cast<pid_t>(started_.pid()); }
  const google::protobuf::RepeatedPtrField<std::string>& warnings() const {
    return started_.warnings();
  }
  void Signal(int signal) const;
  // Has the keeper record where the process is, and then end it.
  void Snapshot(double timeout_seconds = 0) const;
  // Starts ending the process and all its descendants.
  void End() const;

  // Becomes readable when NextReport has little left to wait for.
  int report_fd() const { return socket_.get(); }
  // The last has the exit, once all of them are gone.
  internal::KeeperReport NextReport();

 private:
  KeptProcess(Subprocess keeper, Fd socket, internal::KeeperStarted started)
      : keeper_(std::move(keeper)), socket_(std::move(socket)), started_(std::move(started)) {}

  Subprocess keeper_;
  Fd socket_;
  internal::KeeperStarted started_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_KEPT_PROCESS_H_
