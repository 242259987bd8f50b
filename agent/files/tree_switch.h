#ifndef JDBG_AGENT_FILES_TREE_SWITCH_H_
#define JDBG_AGENT_FILES_TREE_SWITCH_H_

#include "agent/files/deploy_folder.h"
#include "base/subprocess.h"

// Changes which build a deploy's tree shows, by renames alone. Only paths that one of the two
// builds lists are touched, and no file is deleted: one that leaves the tree goes to `files/`, or
// is set aside if it was edited. A journal names both builds first, and every step can be repeated.
//
// The caller holds the tree's lock.

namespace jdbg::agent {

// Makes the tree show `to` in place of `from`. After an error it shows `from` again.
absl::Status SwitchTree(const DeployFolder& folder, const Build& from, const Build& to);

// Completes a switch that a kill or a power cut interrupted, if there is one.
absl::Status ResumeSwitch(const DeployFolder& folder);

// Starts `jdbg-agent resume-switch`, which waits for the tree's lock. If the caller is killed in
// the middle of a switch, that process completes it.
absl::StatusOr<Subprocess> StartSwitchGuard(const DeployFolder& folder);
// Its body. This alone takes the lock itself.
absl::Status RunSwitchGuard(const DeployFolder& folder);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_TREE_SWITCH_H_
