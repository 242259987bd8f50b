#ifndef JDBG_CLIENT_LIB_BOARD_LEASE_MESSAGES_H_
#define JDBG_CLIENT_LIB_BOARD_LEASE_MESSAGES_H_

#include <string>

#include "client/lib/target/agent_client.h"
#include "client/lib/target/launch.h"

namespace jdbg {

// Tells the user whom they wait for, what was changed on the board, and what was put back.
LeaseListener ShowLeaseEvents(const AgentClient& agent);

// "display manager, CPU clock"
std::string SettingNames(const v1::Restored& restored);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BOARD_LEASE_MESSAGES_H_
