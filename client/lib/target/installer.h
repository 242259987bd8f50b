#ifndef JDBG_CLIENT_LIB_TARGET_INSTALLER_H_
#define JDBG_CLIENT_LIB_TARGET_INSTALLER_H_

#include <string>

#include "client/lib/target/transport.h"

namespace jdbg {

// On the board.
absl::StatusOr<Path> AgentPath(const v1::Target& target);

// What a board has, learnt with nothing but its shell.
struct InstalledAgent {
  std::string architecture;
  std::string agent_home;
  // Both empty when there is no working agent.
  std::string agent_version;
  std::string agent_sha256;
};

// Uses the target's agent home if it has one, else the board user's default.
absl::StatusOr<InstalledAgent> FindInstalledAgent(const Transport& transport);

// Whether the board lacks both our agent and a newer one.
absl::StatusOr<bool> NeedsOurAgent(const InstalledAgent& installed);

// Puts our agent on the board, if it needs it. Returns whether it did.
// It needs no root, and a failure leaves the old agent in place.
absl::StatusOr<bool> InstallAgent(const Transport& transport, const InstalledAgent& installed);

// Equal for two targets that lead to one agent, however their logins are spelled. Empty if the
// board does not say.
std::string IdentifyAgent(const Transport& transport);

struct LeftOnBoard {
  bool deploys = false;
  bool crashes = false;
};

// Ends the agent with its sessions, and removes it. Deployed files always stay.
absl::StatusOr<LeftOnBoard> UninstallAgent(const Transport& transport, bool removes_crashes);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_TARGET_INSTALLER_H_
