#ifndef JDBG_CLIENT_BUILD_SOURCES_H_
#define JDBG_CLIENT_BUILD_SOURCES_H_

#include <vector>

#include "client/project/project.h"

namespace jdbg {

// The files and links that a build of the project may read, relative to its root. That leaves out
// hidden folders, build folders, object files and compiled programs. For a lone file, it is the
// headers and CUDA files beside it.
absl::StatusOr<std::vector<Path>> ListSources(const Project& project);

}  // namespace jdbg

#endif  // JDBG_CLIENT_BUILD_SOURCES_H_
