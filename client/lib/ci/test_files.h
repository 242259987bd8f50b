#ifndef JDBG_CLIENT_LIB_CI_TEST_FILES_H_
#define JDBG_CLIENT_LIB_CI_TEST_FILES_H_

#include <vector>

#include "client/lib/build/sources.h"
#include "client/lib/deploy/file_set.h"
#include "client/lib/project/project.h"

namespace jdbg::ci {

// What tests may need on a board. Each keeps its place in the project.

// The sources and data, and what jdbg.toml lists to deploy.
absl::StatusOr<Sources> ListDataFiles(const Project& project, const Path& results_folder);

// All of the build folder but what only the build reads.
std::vector<Root> ListBuiltFiles(const Path& project_root, const Path& build_folder);

// A program that the build itself runs, and the libraries that have been built so far.
std::vector<Root> ListToolFiles(const Path& project_root, const Path& program);

}  // namespace jdbg::ci

#endif  // JDBG_CLIENT_LIB_CI_TEST_FILES_H_
