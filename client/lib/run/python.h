#ifndef JDBG_CLIENT_LIB_RUN_PYTHON_H_
#define JDBG_CLIENT_LIB_RUN_PYTHON_H_

#include <string>

#include "client/lib/target/agent_client.h"
#include "client/lib/target/launch.h"

namespace jdbg {

// Sets the interpreter of a Python script. That is `wanted`, which may be a virtual environment's
// folder; else the one in the script's #! line; else python3 in its PATH. With `needs_binary`, one
// that is a script itself, as pyenv's are, is asked for the real one.
absl::Status ChooseInterpreter(AgentClient& agent, const std::string& wanted, bool needs_binary,
                               Launch& launch);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_RUN_PYTHON_H_
