#ifndef JDBG_CLIENT_OPS_PLAN_ATTACH_H_
#define JDBG_CLIENT_OPS_PLAN_ATTACH_H_

#include "absl/status/status.h"
#include "client/debug/backend/session_plan.h"
#include "client/ops/launch.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::ops {

// Fills in the plan's agent, process, launch and debugger.
absl::Status PlanAttach(const Workspace& workspace, const v1::StartRequest& request,
                        const LaunchChoice& choice, debug::SessionPlan& plan);

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_PLAN_ATTACH_H_
