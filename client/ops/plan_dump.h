#ifndef JDBG_CLIENT_OPS_PLAN_DUMP_H_
#define JDBG_CLIENT_OPS_PLAN_DUMP_H_

#include "absl/status/status.h"
#include "client/debug/backend/session_plan.h"
#include "client/ops/launch.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::ops {

// Fills in the plan's agent, dump and launch.
absl::Status PlanDump(const Workspace& workspace, const v1::StartRequest& request,
                      LaunchChoice choice, debug::SessionPlan& plan);

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_PLAN_DUMP_H_
