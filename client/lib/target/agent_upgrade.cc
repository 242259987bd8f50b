#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status.h"
#include "base/text.h"
#include "base/version.h"
#include "client/lib/target/agent_client.h"
#include "client/lib/target/board_admin.h"
#include "client/lib/target/installer.h"
#include "client/lib/target/spare_link.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

// The new file takes the old one's place. What runs goes on from the old file, undisturbed.
absl::Status InstallOurAgent(const Transport& transport) {
  const std::string& name = transport.target().name();
  // The agent of `local` is the file beside jdbg.
  if (transport.target().has_local()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const InstalledAgent installed, FindInstalledAgent(transport));
  ASSIGN_OR_RETURN(const bool is_upgraded, InstallAgent(transport, installed));
  if (!is_upgraded) return absl::OkStatus();
  transport.job().Tell(absl::StrCat("upgraded the agent on '", name, "' to ", Version()));
  if (BoardAdmin(transport).ServiceState().value_or("") == kServiceOutdated) {
    transport.job().Warn(
        absl::StrCat("the root service on '", name,
                     "' is from an earlier release, and upgrading it needs sudo\nRun "
                     "`jdbg target add ",
                     name, "`."));
  }
  return absl::OkStatus();
}

absl::Status ProtocolMismatch(const AgentClient& agent, int sessions) {
  const std::string which = absl::StrCat("the agent on '", agent.target().name(), "' is version ",
                                         agent.hello().agent_version());
  if (agent.hello().protocol() > kProtocol) {
    return absl::FailedPreconditionError(absl::StrCat(
        which, ", which is too new for jdbg ", Version(), "\nUpgrade jdbg on this machine."));
  }
  return absl::FailedPreconditionError(absl::StrCat(
      which, ", and is still in use by ",
      sessions > 0 ? Count(sessions, "session") : "another jdbg",
      "\nThe new agent starts once that has ended; try again then. `jdbg session list` shows the "
      "sessions, and `jdbg session kill` ends one."));
}

}  // namespace

absl::StatusOr<std::unique_ptr<AgentClient>> AgentClient::Connect(const Transport& transport) {
  ASSIGN_OR_RETURN(std::unique_ptr<AgentClient> agent, ConnectToAnyVersion(transport));
  if (agent->hello().protocol() < kProtocol) RETURN_IF_ERROR(InstallOurAgent(transport));
  // The old `serve` makes way when a client comes and nothing else is connected to it.
  constexpr int kAttempts = 10;
  int sessions = 0;
  for (int attempt = 0; attempt < kAttempts && agent->hello().protocol() < kProtocol; ++attempt) {
    ASSIGN_OR_RETURN(const v1::ListSessionsResponse running, agent->ListSessions());
    sessions = running.sessions_size();
    if (sessions > 0) break;
    const Transport without_spare = agent->transport_;
    agent.reset();
    DropSpareLink(transport);
    absl::SleepFor(attempt * absl::Milliseconds(50));
    ASSIGN_OR_RETURN(agent, ConnectToAnyVersion(without_spare));
  }
  if (agent->hello().protocol() != kProtocol) return ProtocolMismatch(*agent, sessions);
  return agent;
}

}  // namespace jdbg
