#ifndef JDBG_CLIENT_OPS_DOCTOR_BOARD_CHECKS_H_
#define JDBG_CLIENT_OPS_DOCTOR_BOARD_CHECKS_H_

#include "client/lib/target/agent_client.h"
#include "client/ops/doctor/doctor.h"

namespace jdbg::doctor {

// Returns what it has learnt of the board.
absl::StatusOr<v1::DescribeResponse> CheckBoard(AgentClient& agent, const Transport& transport,
                                                const BoardOptions& options, const Report& report);

// Its version, or why it does not start.
v1::Finding DescribeDebugger(const char* check, const v1::Debugger& debugger);

// Whether a breakpoint in a kernel needs the display manager stopped first.
bool IsDesktopInTheWay(const v1::DescribeResponse& board, const BoardOptions& options);

}  // namespace jdbg::doctor

#endif  // JDBG_CLIENT_OPS_DOCTOR_BOARD_CHECKS_H_
