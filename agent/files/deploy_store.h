#ifndef JDBG_AGENT_FILES_DEPLOY_STORE_H_
#define JDBG_AGENT_FILES_DEPLOY_STORE_H_

#include <string>
#include <utility>
#include <vector>

#include "agent/files/tree_version.h"
#include "jdbg/v1/files.pb.h"

namespace jdbg::agent {

// One deploy on disk. Its versions are numbered from one, and `tree` is a link to the current one.
// Replacing that link is the only step that programs can see, and it is atomic.
class DeployFolder {
 public:
  explicit DeployFolder(Path path) : path_(std::move(path)) {}

  const Path& path() const { return path_; }
  Path tree() const { return path_ / "tree"; }
  Path versions() const { return path_ / "versions"; }
  Path TreeOf(uint64_t number) const { return versions() / std::to_string(number); }
  // The files on their way into that version.
  Path IncomingOf(uint64_t number) const { return TreeOf(number).string() + ".incoming"; }

  // Of the trees that exist, lowest first.
  std::vector<uint64_t> ListNumbers() const;
  // Zero for a new deploy.
  uint64_t CurrentNumber() const;
  absl::StatusOr<TreeVersion> OpenCurrent() const;
  absl::Status MakeCurrent(uint64_t number) const;

  // Whoever changes anything here holds the lock. TryLock fails if somebody else does.
  absl::StatusOr<Fd> Lock() const;
  absl::StatusOr<Fd> TryLock() const;

 private:
  Path path_;
};

// All of this user's deploys.
class DeployStore {
 public:
  explicit DeployStore(Path root) : root_(std::move(root)) {}

  absl::StatusOr<DeployFolder> Folder(const std::string& deploy) const;
  std::vector<DeployFolder> List() const;

  // Within one deploy, a match of the whole path hides matches of the file name alone. A deploy
  // whose name begins with a dot is not searched.
  absl::StatusOr<v1::FindProgramResponse> FindProgram(const std::string& name) const;

 private:
  Path root_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_DEPLOY_STORE_H_
