#ifndef JDBG_CLIENT_LIB_BUILD_CMAKE_BUILD_H_
#define JDBG_CLIENT_LIB_BUILD_CMAKE_BUILD_H_

#include <string>
#include <vector>

#include "client/lib/build/build_request.h"
#include "client/lib/build/toolchain.h"
#include "client/lib/job/job.h"

namespace jdbg {

// Configures `source` in `folder` if that is due, and builds it. The compilers' output goes to
// standard error.
absl::Status BuildWithCmake(const Path& source, const BuildRequest& request,
                            const Toolchain& toolchain, const Path& folder,
                            const std::string& data_stamp);

// What the user has asked of the configure step.
std::vector<std::string> CmakeOptionsOf(const BuildSettings& settings);

// It changes with the project's presets.
std::string DigestOfPresets(const Path& source);

// For any kind of build.
absl::Status BuildFailed();

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_CMAKE_BUILD_H_
