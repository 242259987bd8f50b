#ifndef JDBG_CLIENT_OPS_DEPLOY_H_
#define JDBG_CLIENT_OPS_DEPLOY_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/lib/deploy/deployer.h"
#include "client/lib/project/project.h"
#include "client/lib/target/agent_client.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::ops {

// Builds first, unless the request names ready files. If the link is lost, it reconnects and goes
// on from what has arrived.
absl::StatusOr<v1::DeployReport> Deploy(const Caller& caller, const v1::ProjectRequest& request);
// To all at once. One board's failure does not stop the others.
std::vector<absl::StatusOr<v1::DeployReport>> DeployToEach(const Caller& caller,
                                                           const v1::ProjectRequest& request,
                                                           const std::vector<std::string>& targets);

// Deploys, and does so again whenever a file is saved, until the job is cancelled.
absl::Status DeployOnEachSave(
    const Caller& caller, const v1::ProjectRequest& request,
    const std::function<void(const absl::StatusOr<v1::DeployReport>&)>& on_deploy);

// For a run that is about to start.
absl::StatusOr<v1::DeployReport> BuildAndDeploy(const Workspace& workspace, AgentClient& agent,
                                                const Project& project, DeployOptions options);

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_DEPLOY_H_
