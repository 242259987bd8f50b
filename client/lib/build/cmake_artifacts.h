#ifndef JDBG_CLIENT_LIB_BUILD_CMAKE_ARTIFACTS_H_
#define JDBG_CLIENT_LIB_BUILD_CMAKE_ARTIFACTS_H_

// Learns what a CMake project builds, through CMake's file API.

#include <vector>

#include "base/files.h"

namespace jdbg {

// Call before configuring.
absl::Status RequestArtifactList(const Path& build_folder);

// The executables and shared libraries that exist, with the links by which a library is loaded.
absl::StatusOr<std::vector<Path>> ListArtifacts(const Path& build_folder,
                                                bool with_static_libraries = false);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_CMAKE_ARTIFACTS_H_
