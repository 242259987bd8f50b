#ifndef JDBG_CLIENT_LIB_TARGET_BOARD_TOOL_H_
#define JDBG_CLIENT_LIB_TARGET_BOARD_TOOL_H_

#include <string>

#include "client/lib/target/agent_client.h"

namespace jdbg {

// Runs a command on the board to its end, with no lease. The job shows what it prints,
// but for its standard output if `output` is given. Cancelling the job ends it.
absl::StatusOr<ExitStatus> RunBoardTool(AgentClient& agent, const v1::Process& process,
                                        std::string* output = nullptr,
                                        absl::string_view input = "");

// What the board's own nvdisasm prints, as a SpareDisassembler wants it. It fits the board's GPU.
absl::StatusOr<std::string> DisassembleOnBoard(AgentClient& agent, absl::string_view code,
                                               const std::string& gpu);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_TARGET_BOARD_TOOL_H_
