#ifndef JDBG_CLIENT_LIB_CI_SUITE_STEP_H_
#define JDBG_CLIENT_LIB_CI_SUITE_STEP_H_

// The `jdbg run` that CMake and CTest start for `jdbg test`.

#include <string>
#include <vector>

#include "client/lib/ci/suite_folder.h"
#include "client/lib/run/program_io.h"
#include "jdbg/v1/tests.pb.h"

namespace jdbg::ci {

// Runs a test on a free board, and on another if that one drops out. It leaves the outcome in the
// suite's folder, and returns the result. If that is PASSED or FAILED, `io` has got the output.
absl::StatusOr<v1::TestResult> RunSuiteTest(const SuiteFolder& suite, uint32_t number,
                                            const Job& job, ProgramIo& io);

// As the cross-compiling emulator: runs a program that the build or the discovery of tests needs.
absl::StatusOr<int> Emulate(const SuiteFolder& suite, const std::vector<std::string>& command,
                            const Job& job, ProgramIo& io);

}  // namespace jdbg::ci

#endif  // JDBG_CLIENT_LIB_CI_SUITE_STEP_H_
