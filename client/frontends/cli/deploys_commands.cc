#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/terminal/messages.h"
#include "client/lib/deploy/deployer.h"
#include "client/lib/target/agent_client.h"
#include "client/ops/build.h"
#include "client/ops/workspace.h"

namespace jdbg::cli {
namespace {

struct DeploysFlags {
  std::vector<std::string> deploys;
  bool with_data = false;
};

using Listed = v1::DeployListReport::Deploy;

// A service may start from the folder with the plain name, even if a CI job made it.
bool IsAbandoned(const v1::DeploySummary& summary, const v1::Checkout& own) {
  const v1::Checkout& owner = summary.owner();
  if (owner.shares() || owner.id() == own.id()) return false;
  if (owner.is_temporary()) return summary.name().ends_with("-" + owner.id().substr(0, 8));
  return owner.user_id() == own.user_id() && !owner.folder().empty() && !IsFolder(owner.folder());
}

absl::StatusOr<v1::DeployListReport> ListDeploys(const ops::Workspace& workspace,
                                                 AgentClient& agent) {
  ASSIGN_OR_RETURN(const DeployOptions own, ops::ChooseDeployOptions(workspace, {}));
  ASSIGN_OR_RETURN(const v1::ListDeploysResponse list, agent.ListDeploys());
  v1::DeployListReport report;
  for (const v1::DeploySummary& summary : list.deploys()) {
    Listed& deploy = *report.add_deploys();
    deploy.set_name(Printable(summary.name()));
    deploy.set_folder(Printable(summary.folder()));
    deploy.set_user(Printable(summary.owner().user()));
    deploy.set_checkout(Printable(summary.owner().folder()));
    deploy.set_is_shared(summary.owner().shares());
    deploy.set_deployed_bytes(summary.deployed_bytes());
    deploy.set_other_files(summary.other_files());
    deploy.set_other_bytes(summary.other_bytes());
    for (const std::string& folder : summary.other_folders())
      deploy.add_other_folders(Printable(folder));
    deploy.set_is_in_use(summary.is_in_use());
    deploy.set_is_abandoned(IsAbandoned(summary, own.checkout));
    deploy.set_last_used(Timestamp(absl::FromUnixSeconds(summary.last_used())));
  }
  return report;
}

void PrintDeploy(const Listed& deploy) {
  std::string owner = deploy.user().empty() ? "an earlier release of jdbg" : deploy.user();
  if (!deploy.checkout().empty()) absl::StrAppend(&owner, ":", deploy.checkout());
  std::cout << deploy.name() << (deploy.is_in_use() ? "  (in use)" : "")
            << (deploy.is_abandoned() ? "  (abandoned)" : "") << "\n  From       " << owner
            << (deploy.is_shared() ? ", shared" : "") << "\n  Folder     " << deploy.folder()
            << "\n  Deployed   " << FormatBytes(deploy.deployed_bytes()) << "\n  Last used  "
            << deploy.last_used() << "\n";
  if (deploy.other_files() == 0) return;
  std::cout << "  Made there " << Count(deploy.other_files(), "file") << ", "
            << FormatBytes(deploy.other_bytes()) << "\n";
  for (const std::string& folder : deploy.other_folders())
    std::cout << "    also in " << folder << "\n";
}

absl::Status RemoveAll(const DeploysFlags& flags, const Invocation& call, AgentClient& agent,
                       const v1::DeployListReport& chosen) {
  v1::DeployListReport removed;
  absl::Status status;
  for (const Listed& deploy : chosen.deploys()) {
    v1::RemoveDeployRequest request;
    request.set_name(deploy.name());
    request.set_with_data(flags.with_data);
    const absl::StatusOr<v1::RemoveDeployResponse> response = agent.RemoveDeploy(request);
    if (!response.ok() && !status.ok()) ReportError(response.status());
    status.Update(response.status());
    if (!response.ok()) continue;
    *removed.add_deploys() = deploy;
    if (!call.json) std::cout << "Removed " << deploy.name() << "\n" << std::flush;
    if (response->has_data_left()) {
      Tell(absl::StrCat("what programs made stays in ",
                        Path(deploy.folder()).parent_path().string(),
                        "\n`jdbg deploys remove --with-data` deletes that too."));
    }
  }
  call.PrintJson(removed);
  return status;
}

absl::Status DeploysList(const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  ASSIGN_OR_RETURN(const auto agent, workspace.Connect());
  ASSIGN_OR_RETURN(const v1::DeployListReport report, ListDeploys(workspace, *agent));
  if (call.PrintJson(report)) return absl::OkStatus();
  if (report.deploys().empty()) Tell("'" + agent->target().name() + "' has no deploy");
  for (const Listed& deploy : report.deploys()) PrintDeploy(deploy);
  return absl::OkStatus();
}

absl::Status DeploysRemove(const DeploysFlags& flags, const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  ASSIGN_OR_RETURN(const auto agent, workspace.Connect());
  ASSIGN_OR_RETURN(const v1::DeployListReport all, ListDeploys(workspace, *agent));
  v1::DeployListReport chosen;
  for (const std::string& name : flags.deploys) {
    const auto found = std::ranges::find(all.deploys(), name, &Listed::name);
    if (found == all.deploys().end()) {
      return absl::NotFoundError(
          absl::StrCat("'", agent->target().name(), "' has no deploy named '", name,
                       "', so nothing was removed\n`jdbg deploys list` shows the names."));
    }
    if (std::ranges::count(chosen.deploys(), name, &Listed::name) == 0)
      *chosen.add_deploys() = *found;
  }
  return RemoveAll(flags, call, *agent, chosen);
}

absl::Status DeploysPrune(const DeploysFlags& flags, const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  ASSIGN_OR_RETURN(const auto agent, workspace.Connect());
  ASSIGN_OR_RETURN(const v1::DeployListReport all, ListDeploys(workspace, *agent));
  v1::DeployListReport chosen;
  for (const Listed& deploy : all.deploys()) {
    const bool has_only_data = deploy.deployed_bytes() == 0 && deploy.other_files() > 0;
    if (deploy.is_abandoned() && !deploy.is_in_use() && !has_only_data)
      *chosen.add_deploys() = deploy;
  }
  if (chosen.deploys().empty())
    Tell("'" + agent->target().name() + "' has no abandoned deploy to remove");
  return RemoveAll(flags, call, *agent, chosen);
}

}  // namespace

void AddDeploysCommands(CommandLine& line) {
  using enum CommandLine::Takes;
  auto& flags = line.NewFlags<DeploysFlags>();
  CLI::App& deploys = line.AddGroup("deploys", "List and remove the deploys on the board");
  line.AddPlain(deploys, "list", "List the deploys, with their owners and sizes", kTarget | kJson,
                DeploysList);
  CLI::App& remove =
      line.AddPlain(deploys, "remove", "Remove the deployed files, and keep what programs made",
                    kTarget | kJson, std::bind_front(DeploysRemove, std::cref(flags)));
  remove.add_option("NAME", flags.deploys, "A name from `jdbg deploys list`")->required();
  remove.add_flag("--with-data", flags.with_data,
                  "Also delete what programs made or changed there");
  line.AddPlain(deploys, "prune", "Remove the deploys of your deleted checkouts, and of CI jobs",
                kTarget | kJson, std::bind_front(DeploysPrune, std::cref(flags)));
}

}  // namespace jdbg::cli
