#ifndef JDBG_CLIENT_LIB_BUILD_CMAKE_BUILD_H_
#define JDBG_CLIENT_LIB_BUILD_CMAKE_BUILD_H_

#include <string>
#include <vector>

#include "client/lib/build/toolchain.h"
#include "client/lib/job/job.h"

namespace jdbg {

// Configures `source` in `folder` if that is due, and builds it. The compilers' output goes to
// standard error.
absl::Status BuildWithCmake(const Path& source, const std::vector<std::string>& options,
                            const Toolchain& toolchain, const Path& folder, const Job& job);

// For any kind of build.
absl::Status BuildFailed();

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_CMAKE_BUILD_H_
