#ifndef JDBG_CLIENT_OPS_TEST_H_
#define JDBG_CLIENT_OPS_TEST_H_

#include <functional>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::ops {

struct TestListener {
  // Called as each test gets its verdict.
  std::function<void(const v1::TestResult&, size_t done, size_t total)> on_result;
  // Optional. Called after the last, if the suite has got as far as its tests.
  std::function<void(const v1::TestReport&, const Path& results)> on_totals;
};

// Runs the project's CTest suite. Once it has begun, a failure is the report's `error`.
absl::StatusOr<v1::TestReport> Test(const Caller& caller, const v1::TestRequest& request,
                                    const TestListener& listener);

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_TEST_H_
