#ifndef JDBG_AGENT_FILES_MIGRATION_H_
#define JDBG_AGENT_FILES_MIGRATION_H_

#include <vector>

#include "agent/files/deploy_folder.h"

// In format 1, `tree` is a link to `versions/NUMBER`, with the list in `versions/NUMBER.record`.
// The migration keeps that link, so no file moves and a running program notices nothing. It only
// adds a record and two marks, and can be repeated from any step.
//
// The caller holds the tree's lock.

namespace jdbg::agent {

// Does nothing for a deploy that is in the present format.
absl::Status MigrateFormat1(const DeployFolder& folder);

// Removes from the earlier versions what the tree has too, and what was deployed. What programs
// made there stays where it is.
void CleanUpFormat1(const DeployFolder& folder);

// The earlier versions that still exist.
std::vector<Path> ListFormat1Leftovers(const DeployFolder& folder);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_MIGRATION_H_
