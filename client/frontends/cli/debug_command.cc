#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/debug/placement.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/launching.h"
#include "client/frontends/terminal/messages.h"
#include "client/lib/deploy/program.h"
#include "proto/fields.h"

namespace jdbg::cli {
namespace {

// A dump that is here opens here if it can, so that it needs no board and no transfer.
bool ShouldOpenLocally(const Context& context, const debug::Dump& dump) {
  const Arguments& arguments = context.arguments;
  if (!arguments.target.empty()) return false;
  const auto agent = context.Connect(kLocalTarget);
  if (!agent.ok()) return false;
  const auto choice = debug::ChooseDebugger(**agent, arguments.debugger);
  return choice.ok() && (choice->debugger.cuda() || !dump.is_gpu);
}

// The debugger prints the files as they are now.
void WarnOfEditedSource(const v1::Explanation& stored) {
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
  Warn(then.path() +
       " has changed since the crash, so the debugger may show other lines than those that ran");
}

// What --core names, once it is on this machine and unpacked.
struct Core {
  faults::FaultInput input;
  debug::Dump dump;
  std::optional<v1::Explanation> explanation;
};

absl::StatusOr<Core> OpenCore(const Context& context) {
  const std::string& name = context.arguments.core;
  ASSIGN_OR_RETURN(faults::FaultInput input, context.OpenFaultInput(name));
  if (input.dump().empty())
    return absl::NotFoundError(name + " has no dump\nSee what it has with `jdbg explain`.");
  ASSIGN_OR_RETURN(const debug::Dump dump, debug::IdentifyHostDump(input.dump(), name));
  Core core{std::move(input), dump};
  const std::optional<v1::Bundle>& bundle = core.input.bundle();
  if (bundle) WarnOfEditedSource(bundle->explanation());
  if (dump.is_gpu || bundle) {
    ASSIGN_OR_RETURN(core.explanation, context.Explain(core.input));
  }

  return core;
}

// A bundle's core file opens with the builds that crashed, wherever they are now.
absl::Status FindCrashedBuilds(const Context& context, const v1::Bundle& bundle,
                               debug::SessionPlan& plan) {
  debug::Debugger::Options& options = plan.options;
  const std::vector<std::string> build_ids = ToVector(bundle.build_ids());
  const std::vector<std::string> files = debug::ListFilesInCore(plan.input->dump());
  ASSIGN_OR_RETURN(options.loaded, debug::LoadedBuilds::Find(*plan.agent, SymbolStore(context.home),
                                                             files, build_ids));
  const bool is_named = !options.launch.program.empty();
  if (!is_named && !options.loaded.program_copy.empty()) return absl::OkStatus();

  // The path that the program was started by may have led through a link that is gone.
  std::vector<std::string> candidates = {is_named ? options.launch.program.string()
                                                  : bundle.explanation().run().program()};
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
      Warn(name + " has no build-id, so it may not be the build that crashed");
    if (!is_named) options.launch.program = file.real_path();
    return absl::OkStatus();
  }
  return absl::NotFoundError(absl::StrCat(
      is_named ? name + " is not the build that crashed"
               : absl::StrCat("the build of ", name, " that crashed is neither on '",
                              plan.agent->target().name(), "' nor in the symbol store"),
      is_named && !options.loaded.program_copy.empty()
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

absl::StatusOr<debug::DebuggerChoice> Place(const Context& context, AgentClient& agent,
                                            const debug::Debugger::Options& options) {
  const std::string& wanted = context.launch.debugger_on;
  debug::PlacementRequest request{.debugger = context.arguments.debugger,
                                  .symbols = SymbolStore(context.home),
                                  .connect_to_host = [&] { return context.Connect(kLocalTarget); }};
  if (wanted == "host" && !options.dump) request.placement = debug::Placement::kHost;
  if (wanted == "board" || options.dump || !options.child.empty()) {
    if (request.placement == debug::Placement::kHost) {
      return absl::InvalidArgumentError(
          "a launcher's child is debugged on the board only\nLeave out --debugger-on host.");
    }
    request.placement = debug::Placement::kBoard;
  }
  ASSIGN_OR_RETURN(debug::DebuggerChoice choice,
                   debug::PlaceDebugger(agent, options.launch, request));
  if (choice.host != nullptr && request.placement == debug::Placement::kAuto) {
    Tell("cuda-gdb runs on this machine, since " + choice.reason);
  }
  return choice;
}

}  // namespace

absl::StatusOr<debug::SessionPlan> PlanDebug(const Context& context, bool with_terminal) {
  const Arguments& arguments = context.arguments;
  debug::SessionPlan plan{.options = DebuggerOptions(context),
                          .source_roots = context.source_roots};
  debug::Debugger::Options& options = plan.options;
  std::string target = context.ChosenTarget();
  const std::string& program = context.launch.program;
  const std::optional<Path> board_dump = PlainDumpOnBoard(arguments.core);
  if (!arguments.core.empty() && !board_dump) {
    ASSIGN_OR_RETURN(Core core, OpenCore(context));
    options.dump = core.dump;
    plan.explanation = core.explanation;
    plan.input = std::move(core.input);
    // A bundle's core file needs the board's own libraries.
    const bool needs_board = !program.empty() || (!core.dump.is_gpu && plan.input->bundle());
    if (target != kLocalTarget && !needs_board && ShouldOpenLocally(context, core.dump))
      target = kLocalTarget;
    // The dump knows the sizes of its sources, and the debugger does not.
    const Path source = core.explanation.value_or(v1::Explanation()).fault().source().path();
    if (IsFile(source)) plan.source_roots.insert(plan.source_roots.end() - 1, source.parent_path());
  }

  ASSIGN_OR_RETURN(plan.agent, context.Connect(target));
  AgentClient& agent = *plan.agent;
  if (board_dump) {
    ASSIGN_OR_RETURN(options.dump, debug::IdentifyBoardDump(agent, *board_dump));
  }
  // A dump needs the build that made it, and not a new one.
  Context for_program = context;
  if (options.dump) for_program.arguments.may_rebuild = false;
  ASSIGN_OR_RETURN(options.launch, PrepareLaunch(for_program, agent, program, with_terminal));
  if (plan.input && plan.input->bundle() && !options.dump->is_gpu) {
    RETURN_IF_ERROR(FindCrashedBuilds(context, *plan.input->bundle(), plan));
  }
  if (!options.dump) options.child = context.launch.child;
  ASSIGN_OR_RETURN(options.choice, Place(context, agent, options));
  // Reading a dump disturbs nobody.
  if (!options.dump) {
    const Path& name = options.child.empty() ? options.launch.program : Path(options.child);
    RETURN_IF_ERROR(AskForLeaseToDebug(context, agent, "debug " + name.filename().string(),
                                       options.choice, options.launch));
  }
  return plan;
}

absl::StatusOr<int> DebugCommand(const Context& context) {
  ASSIGN_OR_RETURN(debug::SessionPlan plan, PlanDebug(context, IsInteractive(context)));
  return OpenConsole(context, std::move(plan));
}

}  // namespace jdbg::cli
