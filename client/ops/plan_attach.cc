#include "client/ops/plan_attach.h"

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/backend/debugger_choice.h"
#include "client/debug/backend/loaded_builds.h"
#include "client/lib/symbols/symbol_store.h"
#include "client/lib/target/agent_client.h"
#include "client/ops/lists.h"
#include "proto/fields.h"

namespace jdbg::ops {
namespace {

// Returns whether to turn the watchdogs of services off.
absl::StatusOr<bool> SettleWatchdog(const Workspace& workspace, const std::string& choice,
                                    bool is_interactive, AgentClient& agent,
                                    const v1::RunningProcess& process) {
  const v1::RunningProcess::Access& access = process.access();
  if (access.watchdog_microseconds() == 0) return false;
  const std::string danger =
      absl::StrCat("systemd kills ", process.unit().empty() ? process.name() : process.unit(),
                   " if it is paused for ",
                   absl::FormatDuration(absl::Microseconds(access.watchdog_microseconds())));
  if (choice == "keep") {
    workspace.job.Warn(danger);
    return false;
  }
  ASSIGN_OR_RETURN(const v1::LeaseStatus lease, agent.LeaseStatus());
  if (access.is_user_unit() || !lease.limitation().empty()) {
    return absl::FailedPreconditionError(absl::StrCat(
        danger, ", and jdbg cannot prevent that: ",
        access.is_user_unit() ? "it is a user's unit" : lease.limitation(),
        "\nSet WatchdogSec=0 in the unit, or attach anyway with --service-watchdog keep."));
  }
  const auto& ask = workspace.job.reporter().ask_yes_or_no;
  if (choice == "off" ||
      (is_interactive && ask &&
       ask(danger + ". Turn off the watchdogs of all services until you leave?"))) {
    return true;
  }
  return absl::FailedPreconditionError(absl::StrCat(
      danger,
      "\nAdd --service-watchdog off, to turn off the watchdogs of all services until you "
      "leave. With --service-watchdog keep, jdbg attaches anyway."));
}

}  // namespace

absl::Status PlanAttach(const Workspace& workspace, const v1::StartRequest& request,
                        const LaunchChoice& choice, debug::SessionPlan& plan) {
  const std::string& watchdog = request.attach().service_watchdog();
  RETURN_IF_ERROR(CheckChoice("choice for the watchdog", watchdog, {"off", "keep"}));
  ASSIGN_OR_RETURN(plan.agent, workspace.Connect());
  AgentClient& agent = *plan.agent;
  ASSIGN_OR_RETURN(const v1::RunningProcess process,
                   FindProcess(agent, request.attach().process()));
  const std::string title = absl::StrCat(process.name(), " (process ", process.pid(), ")");
  if (!process.access().obstacle().empty()) {
    return absl::PermissionDeniedError(
        Printable(absl::StrCat("cannot attach to ", title, ": ", process.access().obstacle())));
  }
  ASSIGN_OR_RETURN(
      const bool holds_watchdogs,
      SettleWatchdog(workspace, watchdog, choice.terminal.has_value(), agent, process));

  plan.process = process;
  if (const v1::RunningProcess::Access& access = process.access(); !access.loaded_files().empty()) {
    ASSIGN_OR_RETURN(plan.loaded, debug::LoadedBuilds::Find(agent, SymbolStore(workspace.home),
                                                            ToVector(access.loaded_files()),
                                                            ToVector(access.build_ids())));
    // The kernel still has the program's own file.
    plan.loaded.program_copy.clear();
  }
  ASSIGN_OR_RETURN(plan.launch, PrepareLaunch(workspace, agent, choice));
  ASSIGN_OR_RETURN(plan.choice, debug::ChooseDebugger(agent, request.debugger()));
  plan.choice.reason = "only there can a process survive a lost debugger";
  if (!process.uses_gpu()) {
    // What keeps kernels from stopping does not keep its CPU code from being debugged.
    plan.choice.obstacle = absl::OkStatus();
    plan.choice.gpus.clear();
  } else if (!process.container().empty()) {
    workspace.job.Warn(
        title +
        " is in a container, where its kernels may be out of reach\nIf they are, add the "
        "container as a target: jdbg target add NAME USER@HOST --via 'docker exec -i CONTAINER'");
  }
  RETURN_IF_ERROR(AskForLeaseToDebug(agent, choice.settings.board, "attach " + process.name(),
                                     plan.choice, plan.launch));
  if (auto& lease = plan.launch.lease; lease && holds_watchdogs) {
    lease->mutable_settings()->set_disable_service_watchdogs(true);
  }
  workspace.job.Tell(absl::StrCat("attaching to ", title,
                                  process.uses_gpu() ? "" : ", which is not using the GPU"));
  return absl::OkStatus();
}

}  // namespace jdbg::ops
