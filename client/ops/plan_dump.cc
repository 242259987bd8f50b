#include "client/ops/plan_dump.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status.h"
#include "client/debug/backend/debugger_choice.h"
#include "client/debug/backend/dump.h"
#include "client/debug/backend/loaded_builds.h"
#include "client/lib/deploy/program.h"
#include "client/lib/faults/fault_input.h"
#include "client/lib/faults/source_finder.h"
#include "client/lib/symbols/source_map.h"
#include "client/lib/symbols/symbol_store.h"
#include "client/lib/target/agent_client.h"
#include "client/lib/target/target_store.h"
#include "client/ops/crashes.h"
#include "client/ops/explain.h"
#include "proto/fields.h"

namespace jdbg::ops {
namespace {

// A dump that is here opens here if it can, so that it needs no board and no transfer.
bool ShouldOpenLocally(const Workspace& workspace, const std::string& debugger,
                       const debug::Dump& dump) {
  if (!workspace.named_target.empty()) return false;
  const auto agent = workspace.Connect(kLocalTarget);
  if (!agent.ok()) return false;
  const auto choice = debug::ChooseDebugger(**agent, debugger);
  return choice.ok() && (choice->debugger.cuda() || !dump.is_gpu);
}

// The debugger prints the files as they are now.
void WarnOfEditedSource(const Workspace& workspace, const v1::Explanation& stored) {
  const bool is_gpu = stored.fault().has_source();
  const v1::SourceExcerpt& then = is_gpu ? stored.fault().source() : stored.cpu_crash().source();
  v1::SourceLocation place = is_gpu ? stored.fault().location() : stored.cpu_crash().location();
  place.set_file(then.path());
  const std::optional<v1::SourceExcerpt> now = faults::SourceFinder(SourceMap({})).Excerpt(place);
  // A line with a hidden secret differs in any case.
  const auto is_same = [](const std::string& a, const std::string& b) {
    return a == b || absl::StrContains(a, "***");
  };
  if (!now || std::ranges::equal(then.lines(), now->lines(), is_same)) return;
  workspace.job.Warn(
      then.path() +
      " has changed since the crash, so the debugger may show other lines than those that ran");
}

// A bundle's core file opens with the builds that crashed, wherever they are now.
absl::Status FindCrashedBuilds(const Workspace& workspace, const v1::Bundle& bundle,
                               debug::SessionPlan& plan) {
  const std::vector<std::string> build_ids = ToVector(bundle.build_ids());
  const std::vector<std::string> files = debug::ListFilesInCore(plan.input->dump());
  ASSIGN_OR_RETURN(plan.loaded, debug::LoadedBuilds::Find(*plan.agent, SymbolStore(workspace.home),
                                                          files, build_ids));
  const bool is_named = !plan.launch.program.empty();
  if (!is_named && !plan.loaded.program_copy.empty()) return absl::OkStatus();

  // The path that the program was started by may have led through a link that is gone.
  std::string crashed = bundle.explanation().cpu_crash().executable();
  if (crashed.empty()) crashed = bundle.explanation().run().program();
  std::vector<std::string> candidates = {is_named ? plan.launch.program.string() : crashed};
  const std::string name = Path(candidates.front()).filename();
  if (!is_named)
    std::ranges::copy_if(files, std::back_inserter(candidates),
                         [&](const Path& file) { return file.filename() == name; });
  ASSIGN_OR_RETURN(const std::vector<BoardFile> found, plan.agent->Identify(candidates));
  for (const BoardFile& file : found) {
    if (file.real_path().empty()) continue;
    if (!file.build_id().empty() && !build_ids.empty() &&
        std::ranges::count(build_ids, file.build_id()) == 0)
      continue;
    if (file.build_id().empty() || build_ids.empty())
      workspace.job.Warn(name + " has no build-id, so it may not be the build that crashed");
    if (!is_named) plan.launch.program = file.real_path();
    return absl::OkStatus();
  }
  return absl::NotFoundError(absl::StrCat(
      is_named ? name + " is not the build that crashed"
               : absl::StrCat("the build of ", name, " that crashed is neither on '",
                              plan.agent->target().name(), "' nor in the symbol store"),
      is_named && !plan.loaded.program_copy.empty()
          ? "\nLeave PROGRAM out, and jdbg uses its own copy of that build."
          : "\nGive that build's file as PROGRAM. `jdbg explain` shows the backtrace without it."));
}

// A plain dump on the board may be huge, and is opened where it is.
std::optional<Path> PlainDumpOnBoard(const std::string& name) {
  const std::optional<Path> path = AsBoardPath(name);
  return path && (path->extension() == ".zst" || path->extension() == kBundleExtension)
             ? std::nullopt
             : path;
}

// Fetches and unpacks it, if need be.
absl::Status OpenOnHost(const Workspace& workspace, const std::string& name,
                        debug::SessionPlan& plan) {
  ASSIGN_OR_RETURN(plan.input, OpenFaultInput(workspace, name));
  const faults::FaultInput& input = *plan.input;
  if (input.dump().empty())
    return absl::NotFoundError(name + " has no dump\nSee what it has with `jdbg explain`.");
  ASSIGN_OR_RETURN(plan.dump, debug::IdentifyHostDump(input.dump(), name));
  if (input.bundle()) WarnOfEditedSource(workspace, input.bundle()->explanation());
  if (!plan.dump->is_gpu && !input.bundle()) return absl::OkStatus();
  ASSIGN_OR_RETURN(plan.explanation, ExplainInput(workspace, input));
  // The dump knows the sizes of its sources, and the debugger does not.
  const Path source = plan.explanation->fault().source().path();
  if (IsFile(source)) plan.source_roots.insert(plan.source_roots.end() - 1, source.parent_path());
  return absl::OkStatus();
}

}  // namespace

absl::Status PlanDump(const Workspace& workspace, const v1::StartRequest& request,
                      LaunchChoice choice, debug::SessionPlan& plan) {
  const std::string& name = request.dump().file();
  std::string target = workspace.ChosenTarget();
  const std::optional<Path> board_dump = PlainDumpOnBoard(name);
  if (!board_dump) RETURN_IF_ERROR(OpenOnHost(workspace, name, plan));
  const bool is_cpu_bundle = plan.input && plan.input->bundle() && !plan.dump->is_gpu;
  // A bundle's core file needs the board's own libraries.
  if (const std::string crashed =
          is_cpu_bundle ? plan.input->bundle()->explanation().run().target() : "";
      (IsCrashId(name) || target.empty()) && workspace.named_target.empty() &&
      workspace.targets().Load(crashed).ok())
    target = crashed;
  const bool needs_board = board_dump || is_cpu_bundle || !choice.settings.program.empty();
  if (target != kLocalTarget && !needs_board &&
      ShouldOpenLocally(workspace, request.debugger(), *plan.dump))
    target = kLocalTarget;

  ASSIGN_OR_RETURN(plan.agent, workspace.Connect(target));
  if (board_dump) {
    ASSIGN_OR_RETURN(plan.dump,
                     debug::IdentifyBoardDump(*plan.agent, OnBoard(*plan.agent, *board_dump)));
  }
  // A dump needs the build that made it, and not a new one.
  choice.may_rebuild = false;
  ASSIGN_OR_RETURN(plan.launch, PrepareLaunch(workspace, *plan.agent, choice));
  // A core file's stack may lead through it.
  plan.launch.loads_recorder = !plan.dump->is_gpu || !plan.launch.program.empty();
  return is_cpu_bundle ? FindCrashedBuilds(workspace, *plan.input->bundle(), plan)
                       : absl::OkStatus();
}

}  // namespace jdbg::ops
