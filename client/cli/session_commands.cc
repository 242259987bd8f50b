#include <re2/re2.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "client/board/lease_messages.h"
#include "client/board/lease_request.h"
#include "client/cli/commands.h"
#include "client/console/console.h"
#include "client/deploy/program.h"
#include "client/run/runner.h"
#include "client/terminal/messages.h"
#include "client/terminal/progress_bar.h"
#include "client/terminal/tty.h"

namespace jdbg::cli {
namespace {

bool IsAtTerminal() { return isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0; }

absl::StatusOr<Environment> ParseVariables(const std::vector<std::string>& assignments) {
  static const LazyRE2 kAssignment = {"^[A-Za-z_][A-Za-z0-9_]*=", RE2::Latin1};
  for (const std::string& assignment : assignments) {
    if (RE2::PartialMatch(assignment, *kAssignment)) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "--env ", assignment, " is not NAME=VALUE\nA name has letters, digits and underscores."));
  }
  return ParseEnvironment(assignments);
}

absl::StatusOr<Launch> PrepareLaunch(const Context& context, AgentClient& agent,
                                     bool with_terminal) {
  const Arguments& arguments = context.arguments;
  Launch launch{.arguments = arguments.program_arguments, .folder = BoardHome(agent)};
  ASSIGN_OR_RETURN(launch.variables, ParseVariables(arguments.variables));
  if (!arguments.program.empty()) {
    ASSIGN_OR_RETURN(const BoardProgram program, ResolveProgram(agent, context.DeployName(),
                                                                arguments.program, ShowProgress()));
    launch.program = program.path;
    launch.folder = program.folder;
  }
  if (!arguments.folder.empty())
    launch.folder /= AsBoardPath(arguments.folder).value_or(arguments.folder);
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
  ASSIGN_OR_RETURN(launch.lease, MakeLeaseRequest(agent, context.board, purpose, debugged));
  launch.on_lease = ShowLeaseEvents(agent.target().name());
  return absl::OkStatus();
}

// A dump that is here opens here if it can, so that it needs no board and no transfer.
bool ShouldOpenLocally(const Context& context, const debug::Dump& dump) {
  const Arguments& arguments = context.arguments;
  if (!arguments.target.empty() || !arguments.program.empty()) return false;
  const auto agent = context.Connect(kLocalTarget);
  if (!agent.ok()) return false;
  const auto choice = debug::ChooseDebugger(**agent, arguments.debugger);
  return choice.ok() && (choice->debugger.cuda() || !dump.is_gpu);
}

absl::StatusOr<console::Options> ConsoleOptions(const Context& context) {
  const Arguments& arguments = context.arguments;
  console::Options options{.commands = arguments.commands,
                           .history_file = context.home / "history"};
  if (!IsAtTerminal()) options.mode = console::Mode::kPiped;
  if (arguments.batch) options.mode = console::Mode::kBatch;
  for (const std::string& root : arguments.source_roots) {
    if (!IsFolder(root)) {
      return absl::NotFoundError("--source-root " + root + " is not a folder\nCheck the path.");
    }
    options.source_roots.emplace_back(root);
  }
  options.project_root = context.project ? context.project->root : std::filesystem::current_path();
  options.source_roots.push_back(options.project_root);
  return options;
}

}  // namespace

absl::StatusOr<int> RunCommand(const Context& context) {
  const Arguments& arguments = context.arguments;
  ASSIGN_OR_RETURN(const auto agent, context.Connect(context.ChosenTarget()));
  // A terminal would merge errors into output, so any redirection means pipes.
  const bool with_terminal =
      arguments.terminal.value_or(IsAtTerminal() && isatty(STDERR_FILENO) != 0);
  ASSIGN_OR_RETURN(Launch launch, PrepareLaunch(context, *agent, with_terminal));
  RETURN_IF_ERROR(AskForLease(context, *agent, "run", {}, launch));
  return RunProgram(*agent, launch,
                    arguments.timeout_seconds ? absl::Seconds(*arguments.timeout_seconds)
                                              : absl::InfiniteDuration());
}

absl::StatusOr<int> DebugCommand(const Context& context) {
  const Arguments& arguments = context.arguments;
  ASSIGN_OR_RETURN(const console::Options console_options, ConsoleOptions(context));
  debug::Debugger::Options options{.on_progress = ShowProgress()};
  std::string target = context.ChosenTarget();
  const std::optional<Path> board_dump = AsBoardPath(arguments.core);
  if (!arguments.core.empty() && !board_dump) {
    ASSIGN_OR_RETURN(options.dump, debug::IdentifyHostDump(arguments.core));
    if (target != kLocalTarget && ShouldOpenLocally(context, *options.dump)) target = kLocalTarget;
  }

  ASSIGN_OR_RETURN(const auto agent, context.Connect(target));
  if (board_dump) {
    ASSIGN_OR_RETURN(options.dump, debug::IdentifyBoardDump(*agent, *board_dump));
  }
  ASSIGN_OR_RETURN(
      options.launch,
      PrepareLaunch(context, *agent, console_options.mode == console::Mode::kInteractive));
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
