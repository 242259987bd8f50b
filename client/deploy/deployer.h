#ifndef JDBG_CLIENT_DEPLOY_DEPLOYER_H_
#define JDBG_CLIENT_DEPLOY_DEPLOYER_H_

#include <string>

#include "client/deploy/file_set.h"
#include "client/symbols/symbol_store.h"
#include "client/target/agent_client.h"

namespace jdbg {

struct DeployOptions {
  // Of the deploy.
  std::string name;
  // Gets a copy of each program and library.
  SymbolStore symbols;
  // Empty outside any project.
  Path project_root;
  ProgressCallback on_progress;
};

// Brings a deploy up to date, sending only the files that differ.
absl::StatusOr<v1::DeployReport> Deploy(AgentClient& agent, const FileSet& files,
                                        const DeployOptions& options);

}  // namespace jdbg

#endif  // JDBG_CLIENT_DEPLOY_DEPLOYER_H_
