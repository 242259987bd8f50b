#ifndef JDBG_CLIENT_LIB_BUILD_BUILDER_H_
#define JDBG_CLIENT_LIB_BUILD_BUILDER_H_

#include <vector>

#include "client/lib/build/sysroot.h"
#include "client/lib/deploy/deployer.h"
#include "client/lib/project/project.h"

namespace jdbg {

struct Built {
  v1::BuildReport report;
  // What a deploy of the project sends.
  std::vector<Root> roots;
  // Where the board has those already, after a build there.
  std::string board_copy;
  v1::Provenance provenance;
};

// Builds the project for the agent's board, in a folder under the project's .jdbg/ that is for this
// platform and profile alone. `deploy` serves to send the sources for a build on the board.
absl::StatusOr<Built> BuildProject(AgentClient& agent, const Project& project,
                                   const Sysroot& sysroot, const DeployOptions& deploy);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_BUILDER_H_
