#ifndef JDBG_CLIENT_LIB_CI_TEST_ENVIRONMENT_H_
#define JDBG_CLIENT_LIB_CI_TEST_ENVIRONMENT_H_

#include "client/lib/target/launch.h"
#include "jdbg/suite/suite.pb.h"

namespace jdbg::ci {

// Applies a test's ENVIRONMENT and ENVIRONMENT_MODIFICATION to a launch, on top of the
// board's `login`.
absl::Status AddTestEnvironment(const suite::Test& test, const Environment& login, Launch& launch);

}  // namespace jdbg::ci

#endif  // JDBG_CLIENT_LIB_CI_TEST_ENVIRONMENT_H_
