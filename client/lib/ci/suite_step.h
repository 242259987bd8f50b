#ifndef JDBG_CLIENT_LIB_CI_SUITE_STEP_H_
#define JDBG_CLIENT_LIB_CI_SUITE_STEP_H_

// The `jdbg run` that CMake and CTest start for `jdbg test`.

#include <string>
#include <vector>

#include "client/lib/ci/suite_folder.h"

namespace jdbg::ci {

// Runs a test on a free board, and on another if that one drops out. It leaves the outcome in the
// suite's folder. Returns the test's exit code, or kills the process if no property of the test may
// make a pass of it.
absl::StatusOr<int> RunSuiteTest(const Path& jdbg_home, const SuiteFolder& suite, uint32_t number);

// As the cross-compiling emulator: runs a program that the build or the discovery of tests needs.
absl::StatusOr<int> Emulate(const Path& jdbg_home, const SuiteFolder& suite,
                            const std::vector<std::string>& command);

}  // namespace jdbg::ci

#endif  // JDBG_CLIENT_LIB_CI_SUITE_STEP_H_
