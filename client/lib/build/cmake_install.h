#ifndef JDBG_CLIENT_LIB_BUILD_CMAKE_INSTALL_H_
#define JDBG_CLIENT_LIB_BUILD_CMAKE_INSTALL_H_

#include "base/files.h"
#include "client/lib/job/job.h"

namespace jdbg {

// Makes `stage` hold what the built project installs, as if it were the root. Unchanged files are
// not copied again.
absl::Status StageInstall(const Path& build_folder, const Path& stage, const Job& job);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_CMAKE_INSTALL_H_
