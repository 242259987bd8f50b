#ifndef JDBG_CLIENT_OPS_UP_TO_DATE_H_
#define JDBG_CLIENT_OPS_UP_TO_DATE_H_

#include "absl/status/statusor.h"
#include "client/lib/deploy/program.h"
#include "client/lib/target/agent_client.h"
#include "client/ops/launch.h"
#include "client/ops/workspace.h"

namespace jdbg::ops {

// Finds what the choice's program means, as ResolveProgram does, and builds it if it is a .cu file.
// A deployed program that is out of date is built and sent again. Where this checkout cannot do
// that, the user gets a warning.
absl::StatusOr<BoardProgram> ResolveUpToDate(const Workspace& workspace, AgentClient& agent,
                                             const LaunchChoice& choice);

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_UP_TO_DATE_H_
