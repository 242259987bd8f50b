#ifndef JDBG_CLIENT_LIB_DEPLOY_PREFLIGHT_H_
#define JDBG_CLIENT_LIB_DEPLOY_PREFLIGHT_H_

#include <string>
#include <vector>

#include "client/lib/deploy/file_set.h"
#include "client/lib/target/agent_client.h"

namespace jdbg {

struct PreflightOptions {
  // The values of LD_LIBRARY_PATH that the programs may be started with, beside the login's.
  std::vector<std::string> library_paths;
  bool expects_debug_information = false;
};

// Finds what would keep the set's programs and libraries from running on the board, or from being
// debugged there. It changes nothing.
absl::StatusOr<std::vector<v1::Finding>> Preflight(AgentClient& agent, const FileSet& files,
                                                   const v1::Checkout& checkout,
                                                   const std::string& deploy,
                                                   const PreflightOptions& options);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_DEPLOY_PREFLIGHT_H_
