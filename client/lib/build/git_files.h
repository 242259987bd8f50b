#ifndef JDBG_CLIENT_LIB_BUILD_GIT_FILES_H_
#define JDBG_CLIENT_LIB_BUILD_GIT_FILES_H_

#include <set>
#include <string>

#include "base/files.h"

namespace jdbg {

// These ask git about a folder, and give paths relative to it. A `.gitignore` counts even where
// there is no repository, as in an unpacked archive.

// A folder that is ignored as a whole stands for all that it holds. Other repositories inside the
// folder are not looked into.
absl::StatusOr<std::set<std::string>> ListIgnoredByGit(const Path& folder);

bool HasFilesTrackedByGit(const Path& folder);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_GIT_FILES_H_
