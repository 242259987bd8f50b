#ifndef JDBG_AGENT_BOARD_SERVICE_SETUP_H_
#define JDBG_AGENT_BOARD_SERVICE_SETUP_H_

// Installs and removes the root service.

#include <string>

#include "agent/platform/system.h"

namespace jdbg::agent {

// Its members can use the service, since only they can enter the folder of its socket.
inline constexpr const char* kServiceGroup = "jdbg";
inline constexpr const char* kServiceSocket = "/run/jdbg/board.sock";

// One of the states in proto/protocol.h.
absl::string_view CheckService(const System& system, const std::string& user);

// These need root.
// Installs this very program as the service, unless a newer one is there, and lets `user` use it.
absl::Status InstallService(System& system, const std::string& user);
// The service and the group go with the last user.
absl::Status UninstallService(System& system, const std::string& user);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_BOARD_SERVICE_SETUP_H_
