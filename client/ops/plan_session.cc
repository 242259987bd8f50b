#include "client/ops/plan_session.h"

#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/elf_image.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/backend/placement.h"
#include "client/lib/board/lease_messages.h"
#include "client/lib/project/resources.h"
#include "client/lib/symbols/symbol_store.h"
#include "client/lib/target/launch.h"
#include "client/lib/target/target_store.h"
#include "client/ops/lists.h"
#include "client/ops/plan_attach.h"
#include "client/ops/plan_dump.h"
#include "proto/fields.h"
#include "re2/re2.h"

namespace jdbg::ops {
namespace {

// Its scripts are found from any of its folders.
std::vector<std::string> DebugCommandsOf(const Project& project) {
  static const LazyRE2 kSource = {R"(\s*source\s+([^-/~\s].*))", RE2::Latin1};
  std::vector<std::string> commands = project.debug_commands;
  for (std::string& command : commands) {
    if (std::string file; RE2::FullMatch(command, *kSource, &file))
      command = "source " + (project.root / file).string();
  }
  return commands;
}

debug::SessionPlan EmptyPlan(const Workspace& workspace) {
  return {.jdbg_home = workspace.home,
          .folder = workspace.folder,
          .source_roots = workspace.source_roots,
          .project_commands = DebugCommandsOf(workspace.project.value_or(Project()))};
}

debug::PlacementRequest AskForPlacement(const Workspace& workspace, const std::string& debugger) {
  return {.debugger = debugger,
          .symbols = SymbolStore(workspace.home),
          .connect_to_host = [&workspace] { return workspace.Connect(kLocalTarget); }};
}

absl::StatusOr<debug::DebuggerChoice> Place(const Workspace& workspace, const std::string& debugger,
                                            const std::string& wanted,
                                            const debug::SessionPlan& plan) {
  debug::PlacementRequest request = AskForPlacement(workspace, debugger);
  if (wanted == "host" && !plan.child.empty()) {
    return absl::InvalidArgumentError(
        "a launcher's child is debugged on the board only\nLeave out --debugger-on host.");
  }
  const bool is_script = !plan.launch.interpreter.empty();
  if (wanted == "host" && is_script) {
    return absl::InvalidArgumentError(
        "a Python script is debugged on the board only\nLeave out --debugger-on host.");
  }
  if (wanted == "host") request.placement = debug::Placement::kHost;
  if (wanted == "board" || is_script || !plan.child.empty())
    request.placement = debug::Placement::kBoard;
  ASSIGN_OR_RETURN(debug::DebuggerChoice choice,
                   debug::PlaceDebugger(*plan.agent, plan.launch, request));
  if (choice.host != nullptr && request.placement == debug::Placement::kAuto)
    workspace.job.Tell("cuda-gdb runs on this machine, since " + choice.reason);
  return choice;
}

bool IsInProject(const Workspace& workspace, const Path& path) {
  return workspace.project && (path / "").lexically_normal().string().starts_with(
                                  (workspace.project->root / "").string());
}

// Another debugger's launch.json names the program as this machine's own build has it.
void PreferProjectsProgram(const Workspace& workspace, std::string& program) {
  if (!IsInProject(workspace, program) || !workspace.project->compiles()) return;
  const absl::StatusOr<ElfImage> image = ElfImage::Open(program);
  const std::optional<Cpu> cpu = image.ok() ? CpuOfElf(image->header().e_machine) : std::nullopt;
  const absl::StatusOr<Cpu> boards = FindCpu(
      workspace.targets().Load(workspace.ChosenTarget()).value_or(v1::Target()).architecture());
  const bool is_for_this_machine = cpu && cpu->is_host() && boards.ok() && !boards->Runs(*cpu);
  if (!is_for_this_machine && (IsFile(program) || Path(program).has_extension())) return;
  const std::string name = Path(program).filename();
  workspace.job.Tell(Printable(
      absl::StrCat(program, is_for_this_machine ? " is built for this machine" : " does not exist",
                   ", so the project's own ", name, " is debugged")));
  program = name;
}

// The same goes for its "cwd".
absl::Status DropFolderOfThisMachine(const Workspace& workspace, AgentClient& agent,
                                     std::string& folder) {
  if (!IsInProject(workspace, folder)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<BoardFile> found, agent.Identify({folder}));
  if (found.front().is_folder() || !IsFolder(folder)) return absl::OkStatus();
  workspace.job.Tell(
      Printable(folder + " is a folder of this machine, so the program starts in its deploy's"));
  folder.clear();
  return absl::OkStatus();
}

absl::Status PlanLaunch(const Workspace& workspace, const v1::StartRequest& request,
                        LaunchChoice& choice, debug::SessionPlan& plan) {
  if (choice.may_rebuild && !request.launch().deploy_only_if_outdated())
    PreferProjectsProgram(workspace, choice.settings.program);
  RETURN_IF_ERROR(DeployIfWanted(workspace, request.launch(), choice));
  ASSIGN_OR_RETURN(plan.agent, workspace.Connect());
  RETURN_IF_ERROR(DropFolderOfThisMachine(workspace, *plan.agent, choice.settings.folder));
  ASSIGN_OR_RETURN(plan.launch, PrepareLaunch(workspace, *plan.agent, choice));
  plan.launch.loads_recorder = !request.launch().no_recorder();
  plan.source_roots = SourceRootsOf(workspace, choice);
  plan.child = choice.settings.child;
  plan.stops_at_entry = request.launch().stop_at_entry();
  ASSIGN_OR_RETURN(plan.choice,
                   Place(workspace, request.debugger(), choice.settings.debugger_on, plan));
  const Path name = plan.child.empty() ? plan.launch.program : Path(plan.child);
  return AskForLeaseToDebug(*plan.agent, choice.settings.board, "debug " + name.filename().string(),
                            plan.choice, plan.launch);
}

}  // namespace

absl::StatusOr<debug::SessionPlan> PlanSession(const Caller& caller,
                                               const v1::StartRequest& request,
                                               const std::optional<Terminal>& terminal) {
  ASSIGN_OR_RETURN(const Workspace workspace,
                   Workspace::Open(caller, request.target(), ToVector(request.source_roots())));
  if (request.has_resume()) {
    ASSIGN_OR_RETURN(const std::shared_ptr<AgentClient> agent, workspace.ConnectToAnyVersion());
    ASSIGN_OR_RETURN(const v1::SessionSummary session, FindKeptSession(*agent, request.resume()));
    return PlanResume(workspace, agent, session);
  }
  debug::SessionPlan plan = EmptyPlan(workspace);
  plan.replay = workspace.Resolve(request.replay());
  if (!plan.replay.empty()) return plan;
  if (request.launch().program().empty() && request.attach().process().empty() &&
      request.dump().file().empty()) {
    return absl::InvalidArgumentError(
        "there is nothing to debug\nName a program, a process or a dump.");
  }

  v1::StartRequest::Launch launch = request.has_dump() ? request.dump().rerun() : request.launch();
  if (request.has_dump()) launch.set_program(request.dump().program());
  ASSIGN_OR_RETURN(LaunchChoice choice, ChooseLaunch(workspace, launch, request.board()));
  choice.terminal = terminal;
  choice.is_debugged = choice.settings.child.empty();
  choice.grace_seconds =
      request.has_grace_seconds() ? request.grace_seconds() : kInteractiveGraceSeconds;
  if (request.has_attach()) {
    RETURN_IF_ERROR(PlanAttach(workspace, request, choice, plan));
  } else if (request.has_dump()) {
    // Reading a dump disturbs nobody, so it needs no lease.
    RETURN_IF_ERROR(PlanDump(workspace, request, choice, plan));
    ASSIGN_OR_RETURN(plan.choice, Place(workspace, request.debugger(), "board", plan));
  } else {
    RETURN_IF_ERROR(PlanLaunch(workspace, request, choice, plan));
  }
  return plan;
}

absl::StatusOr<debug::SessionPlan> PlanResume(const Workspace& workspace,
                                              std::shared_ptr<AgentClient> agent,
                                              const v1::SessionSummary& session) {
  using Summary = v1::SessionSummary;
  if (session.kind() == Summary::KIND_PROGRAM) {
    return absl::FailedPreconditionError(absl::StrCat(
        "session ", session.id(), " has no debugger\nResume it with `jdbg session resume`."));
  }
  if (session.kind() != Summary::KIND_DEBUGGER) {
    return absl::FailedPreconditionError(absl::StrCat(
        "session ", session.id(),
        session.kind() == Summary::KIND_HOLD ? " only holds the board"
                                             : " has its debugger on the host that started it",
        "\nIt cannot be resumed. `jdbg session kill ID` ends it."));
  }
  debug::SessionPlan plan = EmptyPlan(workspace);
  plan.kept = session;
  plan.launch = {.program = session.note().program(), .on_lease = ShowLeaseEvents(*agent)};
  plan.agent = std::move(agent);
  plan.choice = {.debugger = session.note().debugger(),
                 .can_stop_in_kernels = session.note().can_stop_in_kernels(),
                 .reason = "the session began so"};
  return plan;
}

absl::StatusOr<debug::DebuggerChoice> ChooseHostDebugger(const Workspace& workspace,
                                                         AgentClient& agent,
                                                         const std::string& debugger) {
  debug::PlacementRequest request = AskForPlacement(workspace, debugger);
  request.placement = debug::Placement::kHost;
  request.is_for_jdbg_gdb = true;
  return debug::PlaceDebugger(agent, {}, request);
}

}  // namespace jdbg::ops
