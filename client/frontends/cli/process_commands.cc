// ps and attach.

#include <iostream>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/text.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/launching.h"
#include "client/frontends/terminal/messages.h"
#include "client/frontends/terminal/tty.h"
#include "jdbg/v1/reports.pb.h"
#include "proto/fields.h"

namespace jdbg::cli {
namespace {

constexpr int kMaxCandidatesShown = 10;

void PrintProcess(const v1::RunningProcess& process) {
  std::string place = process.unit();
  if (!process.container().empty()) {
    absl::StrAppend(&place, place.empty() ? "" : ", ", "container",
                    process.container() == "yes" ? "" : " " + process.container());
  }
  const char* gpu = process.uses_gpu() ? "yes" : "no";
  std::cout << Printable(absl::StrFormat("%7d  %-10s  %-3s  %s%s\n", process.pid(), process.user(),
                                         process.has_uses_gpu() ? gpu : "?", process.command(),
                                         place.empty() ? "" : "  [" + place + "]"));
}

absl::StatusOr<v1::RunningProcess> FindProcess(AgentClient& agent, const std::string& wanted) {
  v1::ListProcessesRequest request;
  if (uint32_t pid = 0; absl::SimpleAtoi(wanted, &pid)) {
    request.set_pid(pid);
  } else if (wanted.ends_with(".service")) {
    request.set_unit(Printable(wanted));
  } else {
    request.set_name(wanted);
  }
  ASSIGN_OR_RETURN(const v1::ListProcessesResponse found, agent.ListProcesses(request));
  if (found.processes_size() == 1) return found.processes(0);
  const std::string& target = agent.target().name();
  if (found.processes().empty()) {
    return absl::NotFoundError(
        absl::StrCat("no process '", wanted, "' runs on '", target,
                     "'\nSee `jdbg ps`. Give a pid, a program's name, or a unit as NAME.service."));
  }
  std::string message = absl::StrCat(found.processes_size(), " processes on '", target,
                                     "' are called '", wanted, "'\nGive the pid of one:");
  for (int i = 0; i < std::min(found.processes_size(), kMaxCandidatesShown); ++i) {
    absl::StrAppend(&message, "\n  ", found.processes(i).pid(), "  ", found.processes(i).command());
  }
  return absl::InvalidArgumentError(Printable(message));
}

// Returns whether to turn the watchdogs of services off.
absl::StatusOr<bool> SettleWatchdog(const Context& context, AgentClient& agent,
                                    const v1::RunningProcess& process) {
  const v1::RunningProcess::Access& access = process.access();
  const std::string& choice = context.arguments.service_watchdog;
  if (access.watchdog_microseconds() == 0) return false;
  const std::string danger =
      absl::StrCat("systemd kills ", process.unit().empty() ? process.name() : process.unit(),
                   " if it is paused for ",
                   absl::FormatDuration(absl::Microseconds(access.watchdog_microseconds())));
  if (choice == "keep") {
    Warn(danger);
    return false;
  }
  ASSIGN_OR_RETURN(const v1::LeaseStatus lease, agent.LeaseStatus());
  if (access.is_user_unit() || !lease.limitation().empty()) {
    return absl::FailedPreconditionError(absl::StrCat(
        danger, ", and jdbg cannot hold that off: ",
        access.is_user_unit() ? "it is a user's unit" : lease.limitation(),
        "\nSet WatchdogSec=0 in the unit, or attach anyway with --service-watchdog keep."));
  }
  if (choice == "off" ||
      (IsInteractive(context) &&
       AskYesOrNo(danger + ". Turn off the watchdogs of all services until you leave?"))) {
    return true;
  }
  return absl::FailedPreconditionError(absl::StrCat(
      danger,
      "\nAdd --service-watchdog off, to turn off the watchdogs of all services until you "
      "leave. With --service-watchdog keep, jdbg attaches anyway."));
}

}  // namespace

absl::StatusOr<v1::ProcessListReport> ListProcesses(const Context& context) {
  const Arguments& arguments = context.arguments;
  ASSIGN_OR_RETURN(const auto agent, context.Connect(context.ChosenTarget()));
  ASSIGN_OR_RETURN(const v1::ListProcessesResponse all, agent->ListProcesses({}));
  v1::ProcessListReport report;
  for (const v1::RunningProcess& process : all.processes()) {
    const bool matches = absl::StrContains(process.command(), arguments.name) ||
                         absl::StrContains(process.unit(), arguments.name);
    if (matches && (process.uses_gpu() || !arguments.only_gpu)) *report.add_processes() = process;
  }
  return report;
}

absl::Status ProcessList(const Context& context) {
  ASSIGN_OR_RETURN(const v1::ProcessListReport report, ListProcesses(context));
  if (context.PrintJson(report)) return absl::OkStatus();
  std::cout << "    PID  USER        GPU  COMMAND\n";
  for (const v1::RunningProcess& process : report.processes()) PrintProcess(process);
  return absl::OkStatus();
}

absl::StatusOr<debug::SessionPlan> PlanAttach(const Context& context, bool with_terminal) {
  ASSIGN_OR_RETURN(auto agent, context.Connect(context.ChosenTarget()));
  ASSIGN_OR_RETURN(const v1::RunningProcess process, FindProcess(*agent, context.arguments.name));
  const std::string title = absl::StrCat(process.name(), " (process ", process.pid(), ")");
  if (!process.access().obstacle().empty()) {
    return absl::PermissionDeniedError(
        Printable(absl::StrCat("cannot attach to ", title, ": ", process.access().obstacle())));
  }
  ASSIGN_OR_RETURN(const bool holds_watchdogs, SettleWatchdog(context, *agent, process));

  debug::Debugger::Options options = DebuggerOptions(context);
  options.process = process;
  if (const v1::RunningProcess::Access& access = process.access(); !access.loaded_files().empty()) {
    ASSIGN_OR_RETURN(options.loaded, debug::LoadedBuilds::Find(*agent, SymbolStore(context.home),
                                                               ToVector(access.loaded_files()),
                                                               ToVector(access.build_ids())));
    // The kernel still has the program's own file.
    options.loaded.program_copy.clear();
  }
  ASSIGN_OR_RETURN(options.launch, PrepareLaunch(context, *agent, "", with_terminal));
  ASSIGN_OR_RETURN(options.choice, debug::ChooseDebugger(*agent, context.arguments.debugger));
  options.choice.reason = "only there does a process outlive a lost debugger";
  if (!process.uses_gpu()) {
    // What keeps kernels from stopping does not keep its CPU code from being debugged.
    options.choice.obstacle = absl::OkStatus();
    options.choice.gpus.clear();
  } else if (!process.container().empty()) {
    Warn(title +
         " is in a container, where its kernels may be out of reach\nIf they are, add the "
         "container as a target: jdbg target add NAME USER@HOST --via 'docker exec -i CONTAINER'");
  }
  RETURN_IF_ERROR(AskForLeaseToDebug(context, *agent, "attach " + process.name(), options.choice,
                                     options.launch));
  if (auto& lease = options.launch.lease; lease && holds_watchdogs) {
    lease->mutable_settings()->set_disable_service_watchdogs(true);
  }
  Tell(absl::StrCat("attaching to ", title,
                    process.uses_gpu() ? "" : ", which is not using the GPU"));
  return debug::SessionPlan{std::move(agent), std::move(options), context.source_roots};
}

absl::StatusOr<int> AttachCommand(const Context& context) {
  ASSIGN_OR_RETURN(debug::SessionPlan plan, PlanAttach(context, IsInteractive(context)));
  return OpenConsole(context, std::move(plan));
}

}  // namespace jdbg::cli
