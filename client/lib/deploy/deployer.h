#ifndef JDBG_CLIENT_LIB_DEPLOY_DEPLOYER_H_
#define JDBG_CLIENT_LIB_DEPLOY_DEPLOYER_H_

#include <future>
#include <string>
#include <vector>

#include "client/lib/deploy/file_set.h"
#include "client/lib/deploy/preflight.h"
#include "client/lib/symbols/symbol_store.h"
#include "client/lib/target/agent_client.h"
#include "jdbg/v1/reports.pb.h"

namespace jdbg {

struct DeployOptions {
  // Of the deploy.
  std::string name;
  // Of the checkout's deploy of tests.
  std::string tests_name;
  v1::Checkout checkout;
  v1::Manifest::Purpose purpose = v1::Manifest::PURPOSE_PROGRAMS;
  // For a build's results it is complete. For ready files, each origin's own source and stamp are
  // added to it.
  v1::Provenance provenance;
  // See `Manifest`.
  bool will_run = false;
  bool clears_leftovers = false;
  // Gets a copy of each program and library. The next patch is made against that.
  SymbolStore symbols;
  Path digest_cache;
  // Empty outside any project.
  Path project_root;
  // Where the relative paths of the user begin. Empty for the working folder.
  Path working_folder;
  Job job;
  bool shows_progress = true;
  bool strips = false;
  // Unset for files that are not to be run.
  std::optional<PreflightOptions> preflight;
  // Sends what the preflight check refuses or may not fit, and replaces the board's edits.
  bool is_forced = false;
  // See `Manifest.base_folder`.
  std::string base_folder;
};

// The options for one of the checkout's scratch deploys, which are never shared.
DeployOptions ForScratchDeploy(DeployOptions options, const std::string& name,
                               v1::Manifest::Purpose purpose);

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

#endif  // JDBG_CLIENT_LIB_DEPLOY_DEPLOYER_H_
