#ifndef JDBG_CLIENT_LIB_BUILD_LONE_FILE_H_
#define JDBG_CLIENT_LIB_BUILD_LONE_FILE_H_

#include "client/lib/project/project.h"

namespace jdbg {

// Writes a CMake project for the project's lone file, and returns its folder. That is under the
// project's root, and names the file by a relative path.
absl::StatusOr<Path> WriteLoneProject(const Project& project);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_LONE_FILE_H_
