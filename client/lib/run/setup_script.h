#ifndef JDBG_CLIENT_LIB_RUN_SETUP_SCRIPT_H_
#define JDBG_CLIENT_LIB_RUN_SETUP_SCRIPT_H_

#include <string>
#include <vector>

#include "client/lib/target/agent_client.h"
#include "client/lib/target/launch.h"

namespace jdbg {

// Has bash on the board source the scripts in turn, in the launch's folder, and adds what they
// export to its variables. The launch's own variables are set for them, and stay unless changed.
absl::Status ApplySetupScripts(AgentClient& agent, const std::vector<std::string>& scripts,
                               Launch& launch);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_RUN_SETUP_SCRIPT_H_
