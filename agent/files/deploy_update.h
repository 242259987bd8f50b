#ifndef JDBG_AGENT_FILES_DEPLOY_UPDATE_H_
#define JDBG_AGENT_FILES_DEPLOY_UPDATE_H_

#include <functional>

#include "agent/files/deploy_store.h"

namespace jdbg::agent {

// The agent's side of one Files.Deploy call.
struct DeployStream {
  // False once the client has gone.
  std::function<bool(v1::DeployRequest&)> read;
  std::function<void(const v1::DeployResponse&)> write;
};

// Waits for any other update of the same deploy. Whenever this is cut short, the deploy is either
// as it was or wholly new.
absl::Status UpdateDeploy(DeployStore& store, const DeployStream& stream);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_DEPLOY_UPDATE_H_
