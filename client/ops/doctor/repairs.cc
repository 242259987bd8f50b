#include "client/ops/doctor/repairs.h"

#include "absl/strings/str_join.h"
#include "client/lib/target/agent_client.h"
#include "client/lib/target/installer.h"

namespace jdbg::doctor {

using Repair = v1::Finding::Repair;

std::string DescribeRepair(const Repair& repair) {
  switch (repair.action_case()) {
    case Repair::kJoinGroup:
      return "add your user on the board to group " + repair.join_group();
    case Repair::kInstallAgent:
      return "install this jdbg's agent";
    case Repair::kInstallService:
      return "install the root service, and add your user to group jdbg";
    case Repair::kRestoreBoard:
      return "restore the settings that are still changed";
    case Repair::ACTION_NOT_SET:
      break;
  }
  return "";
}

absl::Status MakeRepair(const Repair& repair, const Transport& transport, BoardAdmin& admin) {
  if (repair.has_join_group()) return admin.JoinGroup(repair.join_group());
  if (repair.has_install_service()) return admin.InstallService();
  if (repair.has_install_agent()) {
    ASSIGN_OR_RETURN(const InstalledAgent installed, FindInstalledAgent(transport));
    return InstallAgent(transport, installed).status();
  }
  ASSIGN_OR_RETURN(const auto agent, AgentClient::Connect(transport));
  // With no holder's name, this ends nobody's hold.
  ASSIGN_OR_RETURN(const v1::Restored restored, agent->Restore({}));
  if (restored.problems().empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrJoin(restored.problems(), "\n"));
}

}  // namespace jdbg::doctor
