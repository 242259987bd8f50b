#ifndef JDBG_AGENT_FILES_RUN_FOLDER_H_
#define JDBG_AGENT_FILES_RUN_FOLDER_H_

#include "agent/files/deploy_folder.h"

// A program whose build the tree does not show runs from `runs/ID`, which has hard links to that
// build's files, and symbolic links to what programs have made in the tree. Its working folder is
// still the tree.
//
// The caller holds the tree's lock.

namespace jdbg::agent {

// Returns the folder. It may exist already.
absl::StatusOr<Path> MakeRunFolder(const DeployFolder& folder, const Build& build);

// Files that a program made or edited in it stay, and get a note.
void RemoveRunFolder(const DeployFolder& folder, const Build& build);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_RUN_FOLDER_H_
