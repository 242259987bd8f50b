#include "client/cli/commands.h"
#include "client/cli/launching.h"
#include "client/debug/placement.h"
#include "client/deploy/program.h"
#include "client/terminal/messages.h"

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

// What --core names, once it is on this machine and unpacked.
struct Core {
  faults::FaultInput input;
  debug::Dump dump;
  std::optional<v1::Explanation> explanation;
  // For a CPU core file from a bundle: its program, on the board.
  std::string program;
};

absl::StatusOr<Core> OpenCore(const Context& context) {
  const std::string& name = context.arguments.core;
  ASSIGN_OR_RETURN(faults::FaultInput input, context.OpenFaultInput(name));
  if (input.dump().empty())
    return absl::NotFoundError(name + " has no dump\nSee what it has with `jdbg explain`.");
  ASSIGN_OR_RETURN(const debug::Dump dump, debug::IdentifyHostDump(input.dump(), name));
  Core core{std::move(input), dump};
  const std::optional<v1::Bundle>& bundle = core.input.bundle();
  if (dump.is_gpu || bundle) {
    ASSIGN_OR_RETURN(core.explanation, context.Explain(core.input));
  }
  if (!dump.is_gpu && bundle) core.program = ":" + bundle->explanation().run().program();
  return core;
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
  std::string program = context.launch.program;
  const std::optional<Path> board_dump = PlainDumpOnBoard(arguments.core);
  if (!arguments.core.empty() && !board_dump) {
    ASSIGN_OR_RETURN(Core core, OpenCore(context));
    options.dump = core.dump;
    plan.explanation = core.explanation;
    plan.input = std::move(core.input);
    if (program.empty()) program = core.program;
    if (target != kLocalTarget && program.empty() && ShouldOpenLocally(context, core.dump))
      target = kLocalTarget;
  }

  ASSIGN_OR_RETURN(plan.agent, context.Connect(target));
  AgentClient& agent = *plan.agent;
  if (board_dump) {
    ASSIGN_OR_RETURN(options.dump, debug::IdentifyBoardDump(agent, *board_dump));
  }
  ASSIGN_OR_RETURN(options.launch, PrepareLaunch(context, agent, program, with_terminal));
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
