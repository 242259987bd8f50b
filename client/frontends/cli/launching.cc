#include "client/frontends/cli/launching.h"

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/quota.h"
#include "client/frontends/cli/up_to_date.h"
#include "client/frontends/terminal/messages.h"
#include "client/frontends/terminal/tty.h"
#include "client/lib/board/lease_messages.h"
#include "client/lib/board/lease_request.h"
#include "client/lib/deploy/program.h"
#include "client/lib/run/setup_script.h"

namespace jdbg::cli {

bool IsAtTerminal() { return isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0; }

absl::StatusOr<Launch> PrepareLaunch(const Context& context, AgentClient& agent,
                                     const std::string& name, bool with_terminal) {
  const Arguments& arguments = context.arguments;
  const LaunchSettings& settings = context.launch;
  Launch launch{
      .arguments = settings.arguments, .variables = settings.variables, .folder = BoardHome(agent)};
  if (!name.empty()) {
    ASSIGN_OR_RETURN(const BoardProgram program, ResolveUpToDate(context, agent, name));
    launch.pin = program.pin;
    launch.program = program.path;
    launch.folder = program.folder;
  }
  if (!settings.folder.empty())
    launch.folder /= AsBoardPath(settings.folder).value_or(settings.folder);
  std::vector<std::string> scripts = settings.setup;
  for (std::string& script : scripts) script = AsBoardPath(script).value_or(script);
  RETURN_IF_ERROR(ApplySetupScripts(agent, scripts, launch));
  if (with_terminal) {
    launch.terminal = CurrentTerminalSize();
    if (!GetEnv("TERM").empty()) launch.variables.emplace("TERM", GetEnv("TERM"));
  }
  launch.grace_seconds = arguments.grace_seconds.value_or(
      with_terminal && IsAtTerminal() ? kInteractiveGraceSeconds : kUnattendedGraceSeconds);
  return launch;
}

absl::Status AskForLease(const Context& context, const AgentClient& agent,
                         const std::string& purpose, const std::vector<v1::Gpu>& debugged,
                         Launch& launch) {
  ASSIGN_OR_RETURN(launch.lease, MakeLeaseRequest(agent, context.launch.board, purpose, debugged));
  launch.on_lease = ShowLeaseEvents(agent.target().name());
  return absl::OkStatus();
}

absl::Status AskForLeaseToDebug(const Context& context, const AgentClient& agent,
                                const std::string& purpose, const debug::DebuggerChoice& choice,
                                Launch& launch) {
  if (!choice.limitation.empty()) Warn(choice.limitation);
  return AskForLease(context, agent, purpose,
                     choice.can_stop_in_kernels ? choice.gpus : std::vector<v1::Gpu>(), launch);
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

debug::Debugger::Options DebuggerOptions(const Context& context) {
  return {.jdbg_home = context.home, .on_progress = context.progress()};
}

absl::StatusOr<int> OpenConsole(const Context& context, debug::SessionPlan plan) {
  console::Options options = ConsoleOptions(context);
  options.explanation = plan.explanation;
  options.source_roots = plan.source_roots;
  return console::RunConsole(*plan.agent, std::move(plan.options), options);
}

absl::StatusOr<JudgedRun> RunAndExplain(const Context& context, AgentClient& agent,
                                        const Launch& launch, const RunOptions& options,
                                        const Path& bundle) {
  constexpr uint64_t kCrashesQuotaBytes = uint64_t{2} << 30;
  const Path crashes = context.home / "crashes";
  const std::string name =
      absl::StrCat(launch.program.filename().string(),
                   absl::FormatTime("-%Y%m%d-%H%M%S-", absl::Now(), absl::LocalTimeZone()),
                   getpid(), kBundleExtension);
  ASSIGN_OR_RETURN(JudgedRun run,
                   RunAndJudge(agent, launch, options,
                               {.sources = faults::SourceFinder(SourceMap(context.source_roots)),
                                .symbols = SymbolStore(context.home),
                                .bundle = bundle.empty() ? crashes / name : bundle,
                                .is_bundle_private = bundle.empty()}));
  if (!run.result.bundle().empty()) EnforceQuota(crashes, kCrashesQuotaBytes);
  return run;
}

}  // namespace jdbg::cli
