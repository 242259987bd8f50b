#ifndef JDBG_AGENT_FILES_BUILD_CLEANUP_H_
#define JDBG_AGENT_FILES_BUILD_CLEANUP_H_

#include <set>
#include <string>
#include <vector>

#include "agent/files/deploy_folder.h"

namespace jdbg::agent {

// Builds that nothing needs any more. Finding them is quick, and deleting them may not be.
class UnusedBuilds {
 public:
  // The caller holds the tree's lock. Afterwards only the `needed` builds can be read.
  static absl::StatusOr<UnusedBuilds> Retire(const DeployFolder& folder,
                                             const std::set<uint64_t>& needed);

  // Needs no lock. A file that a program has written to goes back to the tree under another name,
  // and one that is still open for writing waits for a later call.
  void DeleteFiles();
  // The caller holds the tree's lock again.
  void DeleteRecords() const;

 private:
  struct Retired {
    Path record;
    std::vector<BuildItem> files;
    bool is_done = true;
  };

  explicit UnusedBuilds(DeployFolder folder) : folder_(std::move(folder)) {}

  DeployFolder folder_;
  std::vector<Retired> retired_;
};

// For a deploy of tests: removes all that `shown` does not list.
absl::Status RemoveTestLeftovers(const DeployFolder& folder, const Build& shown);

// For a deploy of sources: makes all that the board has built older than `source_time`. Else make
// would take an object for up to date after the clock has gone back.
void AgeBuildOutputs(const DeployFolder& folder, int64_t source_time);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_BUILD_CLEANUP_H_
