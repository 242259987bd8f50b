#ifndef JDBG_CLIENT_DEPLOY_DEPLOYER_H_
#define JDBG_CLIENT_DEPLOY_DEPLOYER_H_

#include <string>

#include "client/deploy/file_set.h"
#include "client/target/agent_client.h"

namespace jdbg {

// Brings the deploy called `name` up to date, sending only the files that differ.
absl::StatusOr<v1::DeployReport> Deploy(AgentClient& agent, const std::string& name,
                                        const FileSet& files, const ProgressCallback& on_progress);

}  // namespace jdbg

#endif  // JDBG_CLIENT_DEPLOY_DEPLOYER_H_
