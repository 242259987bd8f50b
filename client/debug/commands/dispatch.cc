#include "client/debug/commands/dispatch.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/log.h"
#include "base/shell.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/backend/known_failures.h"
#include "client/debug/commands/backtrace.h"
#include "client/debug/commands/command_table.h"
#include "client/debug/commands/command_text.h"
#include "client/debug/commands/value_commands.h"
#include "client/debug/control/break_command.h"
#include "client/debug/control/core.h"
#include "client/debug/control/message_loop.h"
#include "client/debug/control/run_control.h"
#include "client/debug/control/startup.h"
#include "client/debug/inspect/queries.h"
#include "client/debug/inspect/types.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

void LogCommand(const std::vector<std::string>& lines) {
  static const LazyRE2 kVariable = {R"(\s*set\s+env\w*\s+(\w+)[\s=]+(.*))", RE2::Latin1};
  if (!IsLogging()) return;
  for (const std::string& line : lines) {
    std::string name;
    std::string value;
    if (RE2::FullMatch(line, *kVariable, &name, &value)) HideFromLog(Environment{{name, value}});
    HideFromLog(ShellSplit(line).value_or(std::vector<std::string>{line}));
  }
  Log(kLogCommand, mi::MaskRequest(absl::StrJoin(lines, "\n")));
}

absl::Status ChangeBreakpoints(Core& core, const std::vector<std::string>& lines) {
  // The debugger would answer with the line of the kernel's launch code.
  static const LazyRE2 kAtCudaLine = {R"(\s*t?b(?:r|re|rea|reak)?\s+\S+\.cuh?:\d+\s*)",
                                      RE2::Latin1};
  absl::Status status;
  // Its own breakpoints are not the user's to change.
  core.far_thread().End();
  core.libraries().LoadAll();
  std::optional<BreakCommand> command = BreakCommand::Parse(lines.front());
  const auto [spec, arguments] = FindCommand(lines.front());
  if (!command && spec.Has(CommandSpec::kTakesPlace) &&
      (core.compiled().Relocate(arguments, false) != arguments ||
       RE2::FullMatch(lines.front(), *kAtCudaLine)))
    command = BreakCommand{std::string(absl::StripAsciiWhitespace(lines.front()))};
  if (spec.Has(CommandSpec::kWatches)) status = CheckWatchable(core, arguments);
  if (command) {
    status = core.breakpoints().Set(*command).status();
  } else if (spec.FullName() == "condition") {
    status = core.breakpoints().SetCondition(arguments);
  } else if (status.ok()) {
    status = core.channel().Type(lines);
  }
  status.Update(core.compiled().ReviewChanges());
  core.advisor().ReviewNew();
  // It may be paused only for this.
  if (core.run().state() == RunControl::State::kUndecided) core.PrepareToResume(/*is_step=*/false);
  return status;
}

absl::Status AwaitStopOfCommand(CommandContext& context) {
  Core& core = context.core;
  if (core.run().state() == RunControl::State::kRunning) {
    // The debugger takes requests again, yet has reported no stop. cuda-gdb does that when it fails
    // in the middle of a step, so ask before waiting.
    ASSIGN_OR_RETURN(const bool runs, HasRunningThread(core.channel()));
    if (!runs && core.run().is_running()) {
      core.run().AcceptStop();
      core.ShowRunning(false);
      return absl::FailedPreconditionError(
          "The debugger ended the command with that error, and reported no stop. If an autostep "
          "caused it, delete that, and find the fault with `jdbg run` or compute-sanitizer.");
    }
  }
  return context.stops.WaitForReportedStop();
}

absl::Status TypeAndWait(CommandContext& context, const std::vector<std::string>& lines) {
  Core& core = context.core;
  RunControl& run = core.run();
  const auto [spec, arguments] = FindCommand(lines.front());
  RETURN_IF_ERROR(core.loop().CheckMaySend());
  const std::string operand(absl::StripAsciiWhitespace(absl::StripSuffix(arguments, "&")));
  const bool has_goal = spec.Has(CommandSpec::kTakesGoal);
  // A step with a count cannot be restarted.
  const bool has_count = spec.Has(CommandSpec::kTakesCount) && !operand.empty();
  run.SetIntent(has_count ? std::nullopt : spec.motion, core.inspector().focus().thread,
                std::string(absl::StripSuffix(lines.front(), "&")), has_goal ? operand : "");
  const Breakpoints::QuietLogPoints quiet(core.breakpoints(),
                                          spec.Has(CommandSpec::kEvaluates) ? arguments : "");
  const bool was_running = run.is_running();
  context.is_waiting = true;
  const absl::Cleanup done = [&] { context.is_waiting = false; };
  const MessageLoop::Shield shield(core.loop());
  absl::Status status = core.channel().Type(lines);
  while (!status.ok() && spec.Has(CommandSpec::kEvaluates) && run.UndoCallThatLateInterruptHit())
    status = core.channel().Type(lines);
  if (core.libraries().MayHaveCaused(status) && core.libraries().LoadAll())
    status = core.channel().Type(lines);
  if (spec.Has(CommandSpec::kEvaluates) && core.subject().is_cuda) {
    const std::string named = NameSharedVariable(core.channel(), arguments, status);
    if (!named.empty())
      return TypeAndWait(context, {CommandText(lines.front()).word + " " + named});
  }
  RETURN_IF_ERROR(status);
  if (spec.Has(CommandSpec::kKills) && run.has_left_process()) run.NoteKill();
  if (!run.is_running()) core.advisor().ReviewNew();
  return was_running || arguments.ends_with('&') ? absl::OkStatus() : AwaitStopOfCommand(context);
}

// May change `line`. Returns the command's outcome if there is no more to do.
std::optional<absl::Status> Prepare(CommandContext& context, const CommandSpec& spec,
                                    const std::string& arguments, std::string& line) {
  Core& core = context.core;
  if (core.run().is_running()) return std::nullopt;
  if (spec.Has(CommandSpec::kReadsStack | CommandSpec::kReadsStacks)) {
    const bool reads_all = spec.Has(CommandSpec::kReadsStacks);
    if (reads_all) core.libraries().LoadSmall();
    // A switch to one thread shows only its newest frame.
    if (int thread = 0; !reads_all || !absl::SimpleAtoi(arguments, &thread))
      core.libraries().LoadForStack(reads_all);
  }
  if (spec.Has(CommandSpec::kSearchesSymbols)) core.libraries().LoadAll();
  if (IsPlainBacktrace(line)) return ShowFoldedBacktrace(core, line);
  if (spec.Has(CommandSpec::kEvaluates)) {
    if (absl::Status reached = ReachGpuMemory(core, line); !reached.ok()) return reached;
  }
  if (!spec.Has(CommandSpec::kResumes)) return std::nullopt;
  const std::string operand(absl::StripAsciiWhitespace(absl::StripSuffix(arguments, "&")));
  const bool has_goal = spec.Has(CommandSpec::kTakesGoal) && !operand.empty();
  if (has_goal) {
    line = absl::StrCat(CommandText(line).word, " ", core.compiled().Relocate(operand, false),
                        line.ends_with('&') ? " &" : "");
  }
  const Motion motion = spec.motion.value_or(Motion::kStepInstruction);
  core.PrepareToResume(motion != Motion::kRun && motion != Motion::kContinue);
  if (has_goal || !(context.stops.StepOffProbe(motion) || core.far_thread().Resume(motion)))
    return std::nullopt;
  if (line.ends_with('&') && motion == Motion::kContinue) return absl::OkStatus();
  context.is_waiting = true;
  const absl::Cleanup done = [&] { context.is_waiting = false; };
  return context.stops.WaitForReportedStop();
}

// One at a time, so that each can be restarted after a log point.
absl::Status RepeatStep(CommandContext& context, const std::string& word, int count) {
  const absl::Cleanup restore = [&, waits = std::exchange(context.waits, true)] {
    context.waits = waits;
  };
  do {
    RETURN_IF_ERROR(RunInDebugger(context, {word}));
  } while (--count > 0 && context.stops.last_reason() == Stop::Reason::kStep);
  return absl::OkStatus();
}

std::vector<std::string> CompleteHostFile(const CommandContext& context, const std::string& typed) {
  const std::string name = typed.substr(typed.rfind(' ') + 1);
  const std::string folder = name.substr(0, name.rfind('/') + 1);
  const std::string lead = typed.substr(0, typed.size() - name.size()) + folder;
  std::vector<std::string> lines;
  for (const Path& entry : ListFolder(context.HostPath(folder.empty() ? "." : folder)))
    lines.push_back(absl::StrCat(lead, entry.filename().string(), IsFolder(entry) ? "/" : ""));
  return lines;
}

}  // namespace

absl::Status RunOneCommand(CommandContext& context, const std::vector<std::string>& lines) {
  const CommandText command(lines.front());
  if (command.word.empty() || command.word == "#") return absl::OkStatus();
  const auto [spec, arguments] = FindCommand(lines.front());
  LogCommand(lines);
  // A log may be a stranger's.
  if (spec.Has(CommandSpec::kActsOnHost) && context.core.backend().is_replay()) {
    context.core.output().Warn(
        absl::StrCat("A replay skips `", command.word, "`, which acts on this machine.\n"));
    return absl::OkStatus();
  }
  absl::Status status =
      spec.run != nullptr ? spec.run(context, arguments) : RunInDebugger(context, lines);
  context.stops.Settle();
  return status;
}

absl::Status RunInDebugger(CommandContext& context, std::vector<std::string> lines) {
  Core& core = context.core;
  const auto [spec, arguments] = FindCommand(lines.front());
  if (int count = 0; spec.Has(CommandSpec::kTakesCount) && core.run().expects_log_points() &&
                     absl::SimpleAtoi(arguments, &count) && count > 0)
    return RepeatStep(context, CommandText(lines.front()).word, count);
  if (spec.Has(CommandSpec::kResumes) && !context.waits && !arguments.ends_with('&'))
    lines.front() += " &";
  if (spec.Has(CommandSpec::kStarts)) {
    if (context.is_at_start && CommandText(lines.front()).Is("run", 1) &&
        (arguments.empty() || arguments == "&"))
      return RunInDebugger(context, {"continue " + arguments});
    if (!core.subject().can_restart) {
      return absl::FailedPreconditionError(
          "This session did not start the program, so it cannot start it again. Use `continue`.");
    }
    core.far_thread().Forget();
    RETURN_IF_ERROR(LoadNewBuild(core));
    RETURN_IF_ERROR(core.compiled().Prepare());
  }
  if (spec.Has(CommandSpec::kDetaches) && IsInsideCall(core.channel())) {
    return absl::FailedPreconditionError(
        "The process is stopped inside a function that you called, and would crash when that "
        "returns. Use `continue` to finish the call first, or `quit`.");
  }
  if (spec.Has(CommandSpec::kResumes)) context.is_at_start = false;
  if (const std::optional<absl::Status> done = Prepare(context, spec, arguments, lines.front()))
    return *done;

  absl::Status status = spec.Has(CommandSpec::kChangesBreakpoints)
                            ? core.run().WhilePaused([&] { return ChangeBreakpoints(core, lines); })
                            : TypeAndWait(context, lines);
  if (const std::string advice = AdviceOn(status.message()); !advice.empty())
    status = WithNextStep(status, advice);
  const absl::Status known_failure = core.backend().TakeKnownFailure();
  return known_failure.ok() ? status : known_failure;
}

absl::StatusOr<std::vector<std::string>> CompleteCommand(CommandContext& context,
                                                         const std::string& typed) {
  const CommandText command(typed);
  if (FindCommand(typed).spec.Has(CommandSpec::kTakesHostFile) && typed != command.word)
    return CompleteHostFile(context, typed);
  std::vector<std::string> lines = CompleteOwnCommand(typed);
  // One word is completed at a time.
  for (std::string& line : lines) line.resize(std::min(line.size(), line.find(' ', typed.size())));
  if (command.word != "gpu") {
    // Old gdb lacks -complete.
    ASSIGN_OR_RETURN(const std::string text, context.core.channel().Capture("complete " + typed));
    for (std::string& line : SplitLines(text)) {
      if (!absl::StrContains(line, "*** List may be truncated")) lines.push_back(std::move(line));
    }
  }
  std::ranges::sort(lines);
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  return lines;
}

}  // namespace jdbg::debug
