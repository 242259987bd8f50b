#ifndef JDBG_CLIENT_RUN_RUNNER_H_
#define JDBG_CLIENT_RUN_RUNNER_H_

#include "absl/time/time.h"
#include "client/target/agent_client.h"
#include "client/target/launch.h"

namespace jdbg {

inline constexpr int kExitTimedOut = 124;

// Runs a program on the board as if it were jdbg itself: with its standard streams and its signals.
// Returns the code for jdbg to exit with.
absl::StatusOr<int> RunProgram(AgentClient& agent, const Launch& launch, absl::Duration timeout);

}  // namespace jdbg

#endif  // JDBG_CLIENT_RUN_RUNNER_H_
