#ifndef JDBG_CLIENT_LIB_TARGET_BOARD_TOOL_H_
#define JDBG_CLIENT_LIB_TARGET_BOARD_TOOL_H_

#include <string>

#include "client/lib/target/agent_client.h"

namespace jdbg {

// Runs a command on the board to its end, with no input and no lease. The job shows what it prints,
// but for its standard output if `output` is given. Cancelling the job ends it.
absl::StatusOr<ExitStatus> RunBoardTool(AgentClient& agent, const v1::Process& process,
                                        std::string* output = nullptr);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_TARGET_BOARD_TOOL_H_
