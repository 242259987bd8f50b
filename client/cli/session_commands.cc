#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/quota.h"
#include "client/board/lease_messages.h"
#include "client/board/lease_request.h"
#include "client/cli/commands.h"
#include "client/cli/deploying.h"
#include "client/console/console.h"
#include "client/deploy/program.h"
#include "client/run/failure_report.h"
#include "client/target/link_errors.h"
#include "client/terminal/messages.h"
#include "client/terminal/progress_bar.h"
#include "client/terminal/tty.h"
#include "proto/protocol.h"

namespace jdbg::cli {
namespace {

constexpr const char* kBundleExtension = ".jdbg";
constexpr uint64_t kCrashesQuotaBytes = uint64_t{2} << 30;

bool IsAtTerminal() { return isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0; }

absl::StatusOr<Launch> PrepareLaunch(const Context& context, AgentClient& agent,
                                     const std::string& name, bool with_terminal) {
  const Arguments& arguments = context.arguments;
  const LaunchSettings& settings = context.launch;
  Launch launch{
      .arguments = settings.arguments, .variables = settings.variables, .folder = BoardHome(agent)};
  if (!name.empty()) {
    ASSIGN_OR_RETURN(const std::string built, DeployIfSource(context, agent, name));
    ASSIGN_OR_RETURN(const BoardProgram program, ResolveProgram(agent, built, context.deploy()));
    launch.program = program.path;
    launch.folder = program.folder;
  }
  if (!settings.folder.empty())
    launch.folder /= AsBoardPath(settings.folder).value_or(settings.folder);
  if (with_terminal) {
    launch.terminal = CurrentTerminalSize();
    if (!GetEnv("TERM").empty()) launch.variables.emplace("TERM", GetEnv("TERM"));
  }
  launch.grace_seconds = arguments.grace_seconds.value_or(
      with_terminal && IsAtTerminal() ? kInteractiveGraceSeconds : kUnattendedGraceSeconds);
  return launch;
}

absl::Status AskForLease(const Context& context, const AgentClient& agent, const char* verb,
                         const std::vector<v1::Gpu>& debugged, Launch& launch) {
  const std::string purpose = absl::StrCat(verb, " ", launch.program.filename().string());
  ASSIGN_OR_RETURN(launch.lease, MakeLeaseRequest(agent, context.launch.board, purpose, debugged));
  launch.on_lease = ShowLeaseEvents(agent.target().name());
  return absl::OkStatus();
}

// A dump that is here opens here if it can, so that it needs no board and no transfer.
bool ShouldOpenLocally(const Context& context, const debug::Dump& dump) {
  const Arguments& arguments = context.arguments;
  if (!arguments.target.empty()) return false;
  const auto agent = context.Connect(kLocalTarget);
  if (!agent.ok()) return false;
  const auto choice = debug::ChooseDebugger(**agent, arguments.debugger);
  return choice.ok() && (choice->debugger.cuda() || !dump.is_gpu);
}

console::Options ConsoleOptions(const Context& context) {
  const Arguments& arguments = context.arguments;
  console::Options options{.commands = arguments.commands,
                           .source_roots = context.source_roots,
                           .project_root = context.source_roots.back(),
                           .history_file = context.home / "history"};
  if (!IsAtTerminal()) options.mode = console::Mode::kPiped;
  if (arguments.batch) options.mode = console::Mode::kBatch;
  return options;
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

RunOptions ChooseRunOptions(const Context& context, const AgentClient& agent) {
  const Arguments& arguments = context.arguments;
  RunOptions options;
  if (const auto seconds = context.launch.timeout_seconds)
    options.timeout = absl::Seconds(*seconds);
  if (arguments.dump == "off") return options;
  if (const absl::Status can = RequireFeature(agent.target(), agent.hello(), kFeatureFaults);
      can.ok()) {
    options.catch_faults.emplace().set_full_dump(arguments.dump == "full");
  } else {
    Warn(WithContext(can, "faults will not be caught").message());
  }
  return options;
}

// Returns whether the GPU faulted.
bool ExplainRun(const Context& context, AgentClient& agent, const Launch& launch,
                const RunResult& result) {
  const Path crashes = context.home / "crashes";
  const std::string name =
      absl::StrCat(launch.program.filename().string(),
                   absl::FormatTime("-%Y%m%d-%H%M%S-", absl::Now(), absl::LocalTimeZone()),
                   getpid(), kBundleExtension);
  const std::string& chosen = context.arguments.bundle;
  const bool has_fault =
      ReportFailure(agent, launch, result,
                    {.sources = faults::SourceFinder(SourceMap(context.source_roots)),
                     .symbols = SymbolStore(context.home),
                     .bundle = chosen.empty() ? crashes / name : Path(chosen)});
  EnforceQuota(crashes, kCrashesQuotaBytes);
  return has_fault;
}

}  // namespace

absl::StatusOr<int> RunCommand(const Context& context) {
  const Arguments& arguments = context.arguments;
  ASSIGN_OR_RETURN(const auto agent, context.Connect(context.ChosenTarget()));
  // A terminal would merge errors into output, so any redirection means pipes.
  const bool with_terminal =
      arguments.terminal.value_or(IsAtTerminal() && isatty(STDERR_FILENO) != 0);
  ASSIGN_OR_RETURN(Launch launch,
                   PrepareLaunch(context, *agent, context.launch.program, with_terminal));
  RETURN_IF_ERROR(AskForLease(context, *agent, "run", {}, launch));
  ASSIGN_OR_RETURN(const RunResult result,
                   RunProgram(*agent, launch, ChooseRunOptions(context, *agent)));
  // A program may well exit 0 after its kernel has faulted.
  return result.evidence && ExplainRun(context, *agent, launch, result) ? kExitGpuFault
                                                                        : result.code;
}

absl::StatusOr<int> DebugCommand(const Context& context) {
  const Arguments& arguments = context.arguments;
  console::Options console_options = ConsoleOptions(context);
  debug::Debugger::Options options{.on_progress = ShowProgress()};
  std::string target = context.ChosenTarget();
  std::string program = context.launch.program;
  const std::optional<Path> board_dump = PlainDumpOnBoard(arguments.core);
  std::optional<Core> core;
  if (!arguments.core.empty() && !board_dump) {
    ASSIGN_OR_RETURN(core, OpenCore(context));
    options.dump = core->dump;
    console_options.explanation = core->explanation;
    if (program.empty()) program = core->program;
    if (target != kLocalTarget && program.empty() && ShouldOpenLocally(context, core->dump))
      target = kLocalTarget;
  }

  ASSIGN_OR_RETURN(const auto agent, context.Connect(target));
  if (board_dump) {
    ASSIGN_OR_RETURN(options.dump, debug::IdentifyBoardDump(*agent, *board_dump));
  }
  ASSIGN_OR_RETURN(
      options.launch,
      PrepareLaunch(context, *agent, program, console_options.mode == console::Mode::kInteractive));
  ASSIGN_OR_RETURN(options.choice,
                   debug::ChooseDebugger(*agent, arguments.debugger, options.launch.variables));
  // Reading a dump disturbs nobody.
  if (!options.dump) {
    const debug::DebuggerChoice& choice = options.choice;
    if (!choice.limitation.empty()) Warn(choice.limitation);
    RETURN_IF_ERROR(AskForLease(context, *agent, "debug",
                                choice.can_stop_in_kernels ? choice.gpus : std::vector<v1::Gpu>(),
                                options.launch));
  }
  return console::RunConsole(*agent, std::move(options), console_options);
}

}  // namespace jdbg::cli
