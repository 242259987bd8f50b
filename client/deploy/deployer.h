#ifndef JDBG_CLIENT_DEPLOY_DEPLOYER_H_
#define JDBG_CLIENT_DEPLOY_DEPLOYER_H_

#include <future>
#include <string>
#include <vector>

#include "client/deploy/file_set.h"
#include "client/deploy/preflight.h"
#include "client/symbols/symbol_store.h"
#include "client/target/agent_client.h"
#include "jdbg/v1/reports.pb.h"

namespace jdbg {

struct DeployOptions {
  // Of the deploy.
  std::string name;
  // Gets a copy of each program and library. The next patch is made against that.
  SymbolStore symbols;
  Path digest_cache;
  // Empty outside any project.
  Path project_root;
  ProgressCallback on_progress;
  bool strips = false;
  // Unset for files that are not to be run.
  std::optional<PreflightOptions> preflight;
  // Sends what the preflight check refuses, and what may not fit.
  bool is_forced = false;
  // See `Manifest.base_folder`.
  std::string base_folder;
};

struct PreparedFiles {
  FileSet files;
  // They are copied to the symbol store while the link is waited for.
  std::shared_future<void> symbols_kept;
};

// The host's part of a deploy, which needs no link.
absl::StatusOr<PreparedFiles> PrepareFiles(const std::vector<Root>& roots,
                                           const DeployOptions& options);

// Brings a deploy up to date, sending only what differs. The preflight check's warnings go to the
// user. It has no say when nothing differs.
absl::StatusOr<v1::DeployReport> Deploy(AgentClient& agent, const PreparedFiles& prepared,
                                        const DeployOptions& options);

absl::StatusOr<v1::DeployReport> Deploy(AgentClient& agent, const std::vector<Root>& roots,
                                        const DeployOptions& options);

}  // namespace jdbg

#endif  // JDBG_CLIENT_DEPLOY_DEPLOYER_H_
