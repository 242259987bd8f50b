#ifndef JDBG_CLIENT_LIB_CI_SUITE_H_
#define JDBG_CLIENT_LIB_CI_SUITE_H_

// `jdbg test`: a CMake project's CTest suite on one board or several.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/lib/deploy/deployer.h"
#include "client/lib/project/project.h"
#include "jdbg/suite/suite.pb.h"

namespace jdbg::ci {

struct SuiteOptions {
  Project project;
  std::vector<Transport> boards;
  BoardOptions settings;
  // Its job is the suite's.
  DeployOptions deploy;
  // But for its targets and the project's root.
  suite::Plan plan;
  // CTest's options, such as -R.
  std::vector<std::string> selection;
  // For a test that has no TIMEOUT.
  std::optional<double> timeout_seconds;
  uint32_t repeat = 1;
  // Relative to the build folder.
  std::vector<std::string> fetch;
  // Called as each test gets its verdict.
  std::function<void(const v1::TestResult&, size_t done, size_t total)> on_result;
};

// The caller has begun the project's SuiteFolder. Adds the tests, the lost boards and the exit code
// to the report. An error has cut the suite short; the report then has what is known. Either way,
// the boards have been given back.
absl::Status RunSuite(const SuiteOptions& options, v1::TestReport& report);

}  // namespace jdbg::ci

#endif  // JDBG_CLIENT_LIB_CI_SUITE_H_
