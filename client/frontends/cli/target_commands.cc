#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdint>
#include <functional>
#include <future>
#include <iostream>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/shell.h"
#include "base/status.h"
#include "base/text.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/terminal/messages.h"
#include "client/lib/board/status_view.h"
#include "client/lib/build/sysroot.h"
#include "client/lib/target/agent_client.h"
#include "client/lib/target/board_admin.h"
#include "client/lib/target/installer.h"
#include "client/lib/target/target_store.h"
#include "client/lib/target/transport.h"
#include "client/ops/capture.h"
#include "client/ops/crashes.h"
#include "client/ops/lists.h"
#include "client/ops/workspace.h"
#include "proto/fields.h"
#include "proto/protocol.h"

namespace jdbg::cli {
namespace {

struct TargetFlags {
  std::string name;
  std::string destination;
  std::optional<std::string> via;
  uint32_t port = 0;
  std::string identity_file;
  std::string ssh_config;
  std::string agent_home;
  bool no_root = false;
  bool force = false;
};

absl::Status SetVia(const std::string& command, bool is_on_board, v1::Target& target) {
  ASSIGN_OR_RETURN(std::vector<std::string> words, ShellSplit(command));
  if (words.empty())
    return absl::InvalidArgumentError("--via is empty\nGive a command, such as env.");
  if (is_on_board) {
    *target.mutable_ssh()->mutable_via() = ToField(words);
    return absl::OkStatus();
  }
  // Later commands run in other folders.
  if (absl::StrContains(words.front(), '/'))
    words.front() = std::filesystem::absolute(words.front());
  *target.mutable_via()->mutable_command() = ToField(words);
  return absl::OkStatus();
}

// With no address, a known target keeps its settings, and so is just upgraded.
absl::StatusOr<v1::Target> DescribeNewTarget(const ops::Workspace& workspace,
                                             const TargetFlags& flags) {
  RETURN_IF_ERROR(TargetStore::CheckNewName(flags.name));
  v1::Target target;
  if (!flags.via && flags.destination.empty()) {
    absl::StatusOr<v1::Target> known = workspace.targets().Load(flags.name);
    if (!absl::IsNotFound(known.status())) {
      ASSIGN_OR_RETURN(target, std::move(known));
    }
  }
  target.set_name(flags.name);
  if (!flags.agent_home.empty()) target.set_agent_home(flags.agent_home);
  if (flags.via) RETURN_IF_ERROR(SetVia(*flags.via, !flags.destination.empty(), target));
  if (target.has_via()) return target;

  v1::Target::Ssh& ssh = *target.mutable_ssh();
  if (ssh.destination().empty()) {
    ssh.set_destination(flags.destination.empty() ? flags.name : flags.destination);
  }
  if (flags.port != 0) ssh.set_port(flags.port);
  if (!flags.identity_file.empty()) {
    ssh.set_identity_file(std::filesystem::absolute(flags.identity_file));
  }
  if (!flags.ssh_config.empty()) ssh.set_config_file(std::filesystem::absolute(flags.ssh_config));
  const bool has_new_settings = !flags.destination.empty() || !flags.ssh_config.empty();
  if ((has_new_settings || !IsFolder(ssh.folder())) &&
      Transport(target, workspace.home, workspace.job).HasRelativePaths())
    ssh.set_folder(workspace.absolute_folder());
  return target;
}

// Without group debug, the driver can neither dump a fault nor stop a kernel.
absl::Status JoinGpuGroups(const Transport& transport, BoardAdmin& admin) {
  v1::DescribeRequest request;
  request.set_gpu_access(true);
  ASSIGN_OR_RETURN(const auto agent, AgentClient::Connect(transport));
  ASSIGN_OR_RETURN(const v1::DescribeResponse board, agent->Describe(request));
  std::vector<std::string> groups;
  for (const v1::Finding& finding : board.findings()) {
    if (finding.repair().has_join_group()) groups.push_back(finding.repair().join_group());
  }
  for (const std::string& group : groups) {
    RETURN_IF_ERROR(admin.JoinGroup(group));
    Tell(absl::StrCat("added your user on the board to group ", group, ", which the GPU needs"));
  }
  return absl::OkStatus();
}

// Programs run without these, so a failure is only a warning.
void SetUpWithSudo(const Transport& transport) {
  BoardAdmin admin(transport);
  absl::Status status;
  const std::string state = admin.ServiceState().value_or("");
  if (state == kServiceAbsent || state == kServiceOutdated) status = admin.InstallService();
  if (status.ok()) status = JoinGpuGroups(transport, admin);
  if (status.ok()) return;
  if (!absl::IsPermissionDenied(status)) {
    Warn(absl::StrCat("cannot check the root service and your groups: ",
                      SplitLines(status.message()).front(), "\n`jdbg doctor --fix` tries again."));
    return;
  }
  Warn(absl::StrCat(
      status.message(),
      "\nWithout sudo, jdbg cannot change the board's settings, and may not see GPU faults. "
      "`jdbg doctor --fix` tries again."));
}

void RemoveService(const Transport& transport) {
  BoardAdmin admin(transport);
  const std::string state = admin.ServiceState().value_or("");
  if (state != kServiceReady && state != kServiceOutdated) return;
  if (const absl::Status removed = admin.UninstallService(); !removed.ok()) {
    Warn(absl::StrCat(removed.message(),
                      "\nOn the board, this removes it: sudo "
                      "/usr/local/libexec/jdbg/jdbg-agent service uninstall $USER"));
  }
}

void PrintAdded(const v1::TargetAddReport& report) {
  const v1::TargetSummary& target = report.target();
  std::cout << absl::StrFormat(
      "Added '%s': %s\n  Board     %s\n  CPU       %s\n  GPU       %s\n  Debugger  %s\n"
      "  Agent     %s, %s\n  Settings  %s\n",
      target.name(), target.address(), DescribeIdentity(report.identity()), target.architecture(),
      DescribeGpus(report.gpus()), report.debugger().empty() ? "none found" : report.debugger(),
      report.agent_version(), report.agent_installed() ? "installed" : "already there",
      report.has_board_service() ? "can be changed" : "cannot be changed: no root service");
  if (!target.selected()) std::cout << "Use it with -t " << target.name() << ".\n";
}

// The name of another target that uses the same agent, if there is one.
std::string FindSharer(const ops::Workspace& workspace, const Transport& transport) {
  std::map<std::string, std::future<std::string>> others;
  for (const std::string& name : workspace.targets().Names()) {
    absl::StatusOr<Transport> other = workspace.Reach(name);
    if (!other.ok() || name == transport.target().name() ||
        other->target().agent_home() != transport.target().agent_home())
      continue;
    other->NeverAsk();
    others[name] = std::async(std::launch::async, IdentifyAgent, *std::move(other));
  }
  const std::string own = others.empty() ? "" : IdentifyAgent(transport);
  for (auto& [name, identity] : others) {
    if (!own.empty() && identity.get() == own) return name;
  }
  return "";
}

// A board that cannot be asked has none that we could spare.
absl::Status CheckNoSessions(const Transport& transport) {
  const auto agent = AgentClient::ConnectToAnyVersion(transport);
  const auto list = agent.ok() ? (*agent)->ListSessions() : agent.status();
  if (!list.ok()) return absl::OkStatus();
  const auto running = std::count_if(list->sessions().begin(), list->sessions().end(),
                                     [](const auto& session) { return !session.has_exit(); });
  if (running == 0) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat("'", transport.target().name(), "' has ",
                                                    Count(running, "running session"),
                                                    "\nWait for the end, or add --force."));
}

// Without the agent, nothing could undo them.
absl::Status RemoveCaptures(const Transport& transport, bool force) {
  if (ops::ListCaptures(transport).value_or(v1::CaptureReport()).captures().empty())
    return absl::OkStatus();
  const absl::StatusOr<v1::CaptureReport> disabled = ops::DisableAllCaptures(transport);
  if (!disabled.ok() && !force)
    return WithNextStep(disabled.status(), "With --force, capture stays enabled there.");
  if (!disabled.ok()) Warn(absl::StrCat("capture stays enabled: ", disabled.status().message()));
  for (const v1::Capture& capture :
       disabled.ok() ? disabled->captures() : v1::CaptureReport::default_instance().captures())
    Tell("disabled capture for " + capture.name());
  return absl::OkStatus();
}

// Returns whether it could. Nobody may have read the crash records yet, so they are only removed
// from the board once they are here.
absl::StatusOr<bool> RemoveAgent(const ops::Workspace& workspace, const Transport& transport) {
  const std::string& home = transport.target().agent_home();
  const absl::StatusOr<int> saved = ops::SaveCrashes(workspace, transport.target().name());
  RETURN_IF_ERROR(workspace.job.CheckCancelled());
  if (saved.value_or(0) > 0)
    Tell("saved " + Count(*saved, "crash record") + " here, for `jdbg crashes`");
  RemoveService(transport);
  const absl::StatusOr<LeftOnBoard> left = UninstallAgent(transport, saved.ok());
  transport.CloseSharedConnection();
  if (!left.ok()) {
    Warn(absl::StrCat("the agent stays on the board, in ", home, ": ",
                      SplitLines(left.status().message()).front()));
    return false;
  }
  if (left->crashes && !saved.ok()) {
    Warn(absl::StrCat("the crash records stay on the board, in ", home,
                      "/dumps: ", SplitLines(saved.status().message()).front(),
                      "\nTo read them, add the target again."));
  }
  if (left->deploys) Tell("what was deployed stays on the board, in " + home + "/deploys");
  return true;
}

absl::Status TargetAdd(const TargetFlags& flags, const Invocation& call) {
  if (flags.via && flags.destination.empty() &&
      (flags.port != 0 || !flags.identity_file.empty() || !flags.ssh_config.empty()))
    return Misuse("with --via, ssh's options need an ADDRESS");
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  ASSIGN_OR_RETURN(v1::Target target, DescribeNewTarget(workspace, flags));
  // A login from before may outlive a change of key or of groups.
  Transport(target, workspace.home, call.job).CloseSharedConnection();
  ASSIGN_OR_RETURN(const InstalledAgent found,
                   FindInstalledAgent(Transport(target, workspace.home, call.job)));
  target.set_architecture(found.architecture);
  target.set_agent_home(found.agent_home);
  const Transport transport(target, workspace.home, call.job);
  ASSIGN_OR_RETURN(const bool installed, InstallAgent(transport, found));
  if (!flags.no_root) SetUpWithSudo(transport);

  ASSIGN_OR_RETURN(const auto agent, AgentClient::Connect(transport));
  v1::DescribeRequest request;
  request.set_identity(true);
  request.set_gpus(true);
  request.set_debuggers(true);
  ASSIGN_OR_RETURN(const v1::DescribeResponse board, agent->Describe(request));
  RETURN_IF_ERROR(workspace.targets().Save(target));

  // So that `jdbg build` works from now on, even with the board off.
  Platform::OfAndRemember(*agent, workspace.home).IgnoreError();

  v1::TargetAddReport report;
  *report.mutable_target() = ops::SummarizeTarget(workspace, target);
  report.set_agent_version(agent->hello().agent_version());
  report.set_agent_installed(installed);
  *report.mutable_gpus() = board.gpus();
  *report.mutable_identity() = board.identity();
  const absl::StatusOr<v1::LeaseStatus> lease = agent->LeaseStatus();
  report.set_has_board_service(lease.ok() && lease->limitation().empty());
  for (const v1::Debugger& debugger : board.debuggers()) {
    debugger.problem().empty() ? report.set_debugger(debugger.path()) : Warn(debugger.problem());
  }
  if (!call.PrintJson(report)) PrintAdded(report);
  return absl::OkStatus();
}

absl::Status TargetList(const Invocation& call) {
  ASSIGN_OR_RETURN(const v1::TargetListReport report, ops::ListTargets(call.caller()));
  if (call.PrintJson(report)) return absl::OkStatus();
  size_t width = 0;
  for (const v1::TargetSummary& target : report.targets())
    width = std::max(width, target.name().size());
  for (const v1::TargetSummary& target : report.targets()) {
    std::cout << absl::StrFormat("%c %-*s  %-7s  %s\n", target.selected() ? '*' : ' ',
                                 static_cast<int>(width), target.name(), target.architecture(),
                                 target.address());
  }
  return absl::OkStatus();
}

absl::Status TargetRemove(const TargetFlags& flags, const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  const std::string& name = flags.name;
  const TargetStore store = workspace.targets();
  if (name == kLocalTarget) {
    return absl::InvalidArgumentError("the target 'local' is built in, and cannot be removed");
  }
  v1::TargetRemoveReport report;
  report.set_name(name);
  const absl::StatusOr<v1::Target> target = store.Load(name);
  // A damaged file can still be forgotten.
  if (!absl::IsDataLoss(target.status())) RETURN_IF_ERROR(target.status());
  if (target.ok()) {
    const Transport transport(*target, workspace.home, call.job);
    if (const std::string sharer = FindSharer(workspace, transport); !sharer.empty()) {
      Tell("the agent stays on the board, because '" + sharer + "' uses it too");
    } else {
      if (!flags.force) RETURN_IF_ERROR(CheckNoSessions(transport));
      RETURN_IF_ERROR(RemoveCaptures(transport, flags.force));
      ASSIGN_OR_RETURN(const bool is_removed, RemoveAgent(workspace, transport));
      report.set_agent_removed(is_removed);
    }
  }
  RETURN_IF_ERROR(Sysroot(workspace.home, name).Remove());
  Platform::Forget(workspace.home, name);
  RETURN_IF_ERROR(store.Remove(name));
  if (!call.PrintJson(report)) std::cout << "Removed '" << name << "'\n";
  return absl::OkStatus();
}

}  // namespace

void AddTargetCommands(CommandLine& line) {
  using enum CommandLine::Takes;
  auto& flags = line.NewFlags<TargetFlags>();
  CLI::App& target = line.AddGroup("target", "Add, list and remove boards");
  CLI::App& add =
      line.AddPlain(target, "add", "Install or upgrade the agent, and remember the board", kJson,
                    std::bind_front(TargetAdd, std::cref(flags)));
  add.add_option("NAME", flags.name, "What to call it")->required();
  add.add_option("ADDRESS", flags.destination,
                 "[USER@]HOST for ssh (default: the saved address, or NAME)");
  add.add_option("--via", flags.via,
                 "Reach it through this command, as in 'docker exec -i NAME'. With an ADDRESS, "
                 "the command runs there")
      ->type_name("COMMAND");
  add.add_option("-p,--port", flags.port, "ssh's port")
      ->type_name("N")
      ->check(CLI::Range(1, 65535));
  add.add_option("-i,--identity", flags.identity_file, "ssh's key")
      ->type_name("FILE")
      ->check(CLI::ExistingFile);
  add.add_option("-F,--ssh-config", flags.ssh_config, "Instead of ~/.ssh/config")
      ->type_name("FILE")
      ->check(CLI::ExistingFile);
  add.add_option("--agent-home", flags.agent_home,
                 "Where the agent and deploys go on the board (default: ~/.jdbg/agent)")
      ->type_name("DIR");
  add.add_flag("--no-root", flags.no_root,
               "Do not use sudo to install the root service and join the GPU's groups");

  // The list marks the chosen target.
  line.AddPlain(target, "list", "Show the boards", kTarget | kJson, TargetList);

  CLI::App& remove = line.AddPlain(target, "remove", "Remove the agent, and forget the board",
                                   kJson, std::bind_front(TargetRemove, std::cref(flags)));
  remove.add_option("NAME", flags.name, "A name from `jdbg target list`")->required();
  remove.add_flag("--force", flags.force,
                  "Remove it even if that ends sessions, or leaves capture enabled");
}

}  // namespace jdbg::cli
