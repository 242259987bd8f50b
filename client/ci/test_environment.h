#ifndef JDBG_CLIENT_CI_TEST_ENVIRONMENT_H_
#define JDBG_CLIENT_CI_TEST_ENVIRONMENT_H_

#include "base/environment.h"
#include "jdbg/suite/suite.pb.h"

namespace jdbg::ci {

// Applies a test's ENVIRONMENT and ENVIRONMENT_MODIFICATION to `variables`, which go on top of the
// board's `login`.
absl::Status AddTestEnvironment(const suite::Test& test, const Environment& login,
                                Environment& variables);

}  // namespace jdbg::ci

#endif  // JDBG_CLIENT_CI_TEST_ENVIRONMENT_H_
