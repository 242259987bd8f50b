#ifndef JDBG_AGENT_FILES_DEPLOY_REMOVAL_H_
#define JDBG_AGENT_FILES_DEPLOY_REMOVAL_H_

#include "agent/files/deploy_store.h"

namespace jdbg::agent {

v1::ListDeploysResponse ListDeploys(DeployStore& store);

// Without `with_data`, what programs made or changed stays where it is.
absl::StatusOr<v1::RemoveDeployResponse> RemoveDeploy(Deploy& deploy, bool with_data);

// Notes that `used` has just been used. If it is a CI job's, removes the deployed files of the
// least recently used of those, so that throwaway checkouts do not fill the disk.
void RemoveOldJobDeploys(DeployStore& store, Deploy& used);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_DEPLOY_REMOVAL_H_
