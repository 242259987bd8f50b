#ifndef JDBG_CLIENT_FRONTENDS_CLI_VERDICT_OUTPUT_H_
#define JDBG_CLIENT_FRONTENDS_CLI_VERDICT_OUTPUT_H_

#include "absl/status/statusor.h"
#include "client/frontends/cli/command_line.h"

namespace jdbg::cli {

// Shows what `run` and `test` have in common, and returns the code to exit with.
absl::StatusOr<int> ShowVerdicts(const Invocation& call, const v1::TestReport& report);

}  // namespace jdbg::cli

#endif  // JDBG_CLIENT_FRONTENDS_CLI_VERDICT_OUTPUT_H_
