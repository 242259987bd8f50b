#ifndef JDBG_AGENT_FILES_DEPLOY_STORE_H_
#define JDBG_AGENT_FILES_DEPLOY_STORE_H_

#include <string>
#include <utility>

#include "base/files.h"
#include "jdbg/v1/files.pb.h"
#include "jdbg/v1/storage.pb.h"

namespace jdbg::agent {

// One deploy on disk.
class DeployFolder {
 public:
  explicit DeployFolder(Path path) : path_(std::move(path)) {}

  const Path& path() const { return path_; }
  // What programs see.
  Path tree() const { return path_ / "tree"; }
  // Files on their way in.
  Path staging() const { return path_ / "staging"; }

  // What was deployed. Empty for a new deploy.
  absl::StatusOr<v1::DeployRecord> ReadRecord() const;
  absl::Status WriteRecord(v1::DeployRecord record) const;

 private:
  Path path_;
};

// All of this user's deploys.
class DeployStore {
 public:
  explicit DeployStore(Path root) : root_(std::move(root)) {}

  DeployFolder Folder(const std::string& deploy) const { return DeployFolder(root_ / deploy); }

  // Within one deploy, a match of the whole path hides matches of the file name alone.
  absl::StatusOr<v1::FindProgramResponse> FindProgram(const std::string& name) const;

 private:
  Path root_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_DEPLOY_STORE_H_
