#ifndef JDBG_CLIENT_OPS_LISTS_H_
#define JDBG_CLIENT_OPS_LISTS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/lib/target/agent_client.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::ops {

// What there is to choose from.

absl::StatusOr<v1::TargetListReport> ListTargets(const Caller& caller);
v1::TargetSummary SummarizeTarget(const Workspace& workspace, const v1::Target& target);

absl::StatusOr<v1::ProcessListReport> ListProcesses(const Caller& caller,
                                                    const v1::TargetChoice& choice);
// `wanted` is a pid, a program's name, or a unit as NAME.service.
absl::StatusOr<v1::RunningProcess> FindProcess(AgentClient& agent, const std::string& wanted);

// Oldest first.
absl::StatusOr<std::vector<v1::SessionSummary>> ListKeptSessions(AgentClient& agent);
// The start of an id will do, and no id at all if there is just one session.
absl::StatusOr<v1::SessionSummary> FindKeptSession(AgentClient& agent, const std::string& id);

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_LISTS_H_
