#ifndef JDBG_CLIENT_LIB_CI_CTEST_RUN_H_
#define JDBG_CLIENT_LIB_CI_CTEST_RUN_H_

#include <functional>
#include <vector>

#include "client/lib/ci/ctest_list.h"

namespace jdbg::ci {

struct CtestOptions {
  // How many tests it runs at once.
  size_t parallel = 1;
  uint32_t repeat = 1;
  // Once this can be read, CTest and its tests are ended.
  int cancel_fd = kNullFd;
};

// Has CTest schedule the tests, each as a `jdbg run`, and judge their exit codes and output.
// `on_result` gets a test's number and verdict each time that it has run.
absl::Status RunCtest(const std::vector<ListedTest>& tests, const SuiteFolder& suite,
                      const CtestOptions& options,
                      const std::function<void(uint32_t, const suite::Outcome&)>& on_result);

}  // namespace jdbg::ci

#endif  // JDBG_CLIENT_LIB_CI_CTEST_RUN_H_
