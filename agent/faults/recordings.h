#ifndef JDBG_AGENT_FAULTS_RECORDINGS_H_
#define JDBG_AGENT_FAULTS_RECORDINGS_H_

#include <sys/types.h>

#include <chrono>
#include <map>
#include <vector>

#include "base/files.h"
#include "jdbg/v1/faults.pb.h"
#include "recorder/check_limits.h"

namespace jdbg::agent {

// The recordings that a session's processes make.
class Recordings {
 public:
  explicit Recordings(Path folder) : folder_(std::move(folder)) {}

  // Call it often. It removes all but the latest few of processes that have ended, so that a script
  // which starts thousands does not fill the memory. That of `wanted` stays.
  void Prune(pid_t wanted = 0);

  // That process's. With zero, that of the process which began to use CUDA last. Empty if none.
  Path Find(pid_t pid) const;

  // Call it once, when every process has ended, and before the rest.
  void ReadRemaining();
  // Without `all`, only those from the user's own code.
  std::vector<v1::RefusedLaunch> TakeRefusals(bool all);
  const recorder::CheckLimitsTally& check_limits() const { return check_limits_; }

 private:
  struct File {
    Path path;
    pid_t pid = 0;
  };

  // The oldest first.
  std::vector<File> List() const;
  void Read(const Path& file);
  void AddRefusals(const recorder::Reader& reader);

  const Path folder_;
  std::chrono::steady_clock::time_point next_prune_;
  std::vector<v1::RefusedLaunch> refusals_;
  recorder::CheckLimitsTally check_limits_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_RECORDINGS_H_
