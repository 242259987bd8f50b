#ifndef JDBG_AGENT_FILES_DURABILITY_H_
#define JDBG_AGENT_FILES_DURABILITY_H_

#include "agent/files/deploy_folder.h"

// A build becomes current before it has reached the disk, since a board's flash takes seconds for
// what a patch takes a blink to make. Until it has, the deploy bears a mark, and the last synced
// build is kept. The caller holds the tree's lock.

namespace jdbg::agent {

// Before the current build is replaced.
absl::Status MarkUnsynced(const DeployFolder& folder);

// The build to go back to after a power cut. Unset when the current one is on the disk.
std::optional<uint64_t> LastSyncedBuild(const DeployFolder& folder);

// Waits for the disk. This alone needs no lock.
absl::Status SyncDisk(const DeployFolder& folder);
absl::Status MarkSynced(const DeployFolder& folder);

// Removes the files of `build` whose content a power cut has lost, and returns whether any is
// missing now. Those that `synced` has too are safe.
bool RemoveDamagedFiles(const DeployFolder& folder, const Build& build, const Build& synced);

// If the mark is from an earlier boot and a file is damaged, makes the last synced build current.
absl::Status RecoverFromPowerCut(const DeployFolder& folder);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_DURABILITY_H_
