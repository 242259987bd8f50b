#ifndef JDBG_AGENT_SERVER_BOARD_SERVICE_H_
#define JDBG_AGENT_SERVER_BOARD_SERVICE_H_

#include "agent/platform/system.h"

namespace jdbg::agent {

// The body of `jdbg-agent board`, the root service. It first puts back whatever its journal holds.
// On SIGTERM it ends every claim, puts the board back and returns. On SIGHUP it returns once the
// board is free, for the init system to start a new version.
absl::Status RunBoardService(System& system);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SERVER_BOARD_SERVICE_H_
