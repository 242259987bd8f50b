#ifndef JDBG_AGENT_FILES_DURABILITY_H_
#define JDBG_AGENT_FILES_DURABILITY_H_

// A new version becomes current before it has reached the disk, since a board's flash takes seconds
// for what a patch takes a blink to make. Until it has, it bears a mark, and the version before it
// is kept. The caller holds the deploy's lock.

#include "agent/files/deploy_store.h"

namespace jdbg::agent {

// Before the version's record is written.
absl::Status MarkUnsynced(const DeployFolder& folder, uint64_t number);

// If the current version bears the mark, waits for the disk and removes it. If a power cut came
// first and cost it any file, the version before it becomes current again.
absl::Status Settle(const DeployFolder& folder);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_DURABILITY_H_
