#ifndef JDBG_CLIENT_OPS_PLAN_SESSION_H_
#define JDBG_CLIENT_OPS_PLAN_SESSION_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/debug/backend/debugger_choice.h"
#include "client/debug/backend/session_plan.h"
#include "client/lib/target/agent_client.h"
#include "client/ops/launch.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::ops {

// Does all that comes before a debug session: builds, deploys, finds the program, process, dump or
// kept session, and chooses the debugger. `terminal` is for a program that the session starts.
absl::StatusOr<debug::SessionPlan> PlanSession(const Caller& caller,
                                               const v1::StartRequest& request,
                                               const std::optional<Terminal>& terminal);

// The part of it for a debug session that `agent` has kept.
absl::StatusOr<debug::SessionPlan> PlanResume(const Workspace& workspace,
                                              std::shared_ptr<AgentClient> agent,
                                              const v1::SessionSummary& session);

// For jdbg-gdb, which has its own debugger on this machine.
absl::StatusOr<debug::DebuggerChoice> ChooseHostDebugger(const Workspace& workspace,
                                                         AgentClient& agent,
                                                         const std::string& debugger);

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_PLAN_SESSION_H_
