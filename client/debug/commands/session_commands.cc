#include "client/debug/commands/session_commands.h"

#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status.h"
#include "client/debug/commands/command_text.h"
#include "client/debug/commands/dispatch.h"
#include "client/debug/commands/file_commands.h"
#include "client/debug/commands/gpu_commands.h"
#include "client/debug/control/break_command.h"
#include "client/debug/control/core.h"
#include "client/debug/inspect/queries.h"
#include "re2/re2.h"

namespace jdbg::debug {

absl::Status Quit(CommandContext& context, const std::string& arguments) {
  if (!arguments.empty()) {
    ASSIGN_OR_RETURN(const std::string value, EvaluateToText(context.core.channel(), arguments));
    int code = 0;
    if (!absl::SimpleAtoi(value, &code))
      return absl::InvalidArgumentError(absl::StrCat("An exit code is a number, not ", value, "."));
    context.exit_code = code;
  }
  context.core.loop().Close(absl::CancelledError("the debugger has quit"));
  return absl::OkStatus();
}

absl::Status PauseProgram(CommandContext& context, const std::string& /*arguments*/) {
  context.core.run().Pause();
  return absl::OkStatus();
}

// As in gdb, a script stops at its first failure.
absl::Status RunScript(CommandContext& context, const std::string& arguments) {
  constexpr int kMaxScriptDepth = 16;
  if (arguments.empty()) return Usage("source FILE");
  if (context.script_depth >= kMaxScriptDepth)
    return absl::OutOfRangeError("Scripts source each other in an endless loop.");
  const Path file = context.HostPath(arguments);
  if (file.extension() == ".py") return RunWithInputFile(context, "source", file, "");
  ASSIGN_OR_RETURN(const std::vector<std::string> script, ReadTextLines(file));

  ++context.script_depth;
  const absl::Cleanup leave = [&, waits = std::exchange(context.waits, true)] {
    --context.script_depth;
    context.waits = waits;
  };
  const LineSource lines = LinesOf(script);
  int number = 0;
  const LineSource counted = [&](int open_blocks) { return ++number, lines(open_blocks); };
  while (context.core.loop().CheckMaySend().ok()) {
    const std::string place = absl::StrCat(file.string(), ":", number + 1);
    const absl::StatusOr<std::vector<std::string>> command = ReadCommand(counted);
    if (command.ok() && command->empty()) break;
    RETURN_IF_ERROR(
        WithContext(command.ok() ? RunOneCommand(context, *command) : command.status(), place));
  }
  return absl::OkStatus();
}

// Where kernels cannot be debugged, it stops at `main`.
absl::Status RunToKernel(CommandContext& context, const std::string& arguments) {
  if (!arguments.empty()) return Usage("run-to-kernel");
  Core& core = context.core;
  const bool has_kernels = core.subject().can_stop_in_kernels;
  if (has_kernels) core.launch_stops().SkipLibraries();
  RETURN_IF_ERROR(has_kernels ? BreakOnLaunch(core, true)
                              : WithNextStep(core.channel().Call("-break-insert -t main").status(),
                                             "Set a breakpoint, then type `run`."));
  const bool waits = std::exchange(context.waits, true);
  absl::Status status = RunInDebugger(context, {"run"});
  context.waits = waits;
  if (has_kernels) status.Update(BreakOnLaunch(core, false));
  if (status.ok() && core.run().pid() == 0)
    core.output().Warn("The program ended before any stop. To see why, type `start` and step.\n");
  return status;
}

absl::Status SetLogPoint(CommandContext& context, const std::string& arguments) {
  static const LazyRE2 kForm = {R"re((.*\S)\s+"((?:\\.|[^"\\])+)")re", RE2::Latin1};
  std::string place;
  std::string message;
  if (!RE2::FullMatch(arguments, *kForm, &place, &message))
    return Usage(R"(logpoint LOCATION [if CONDITION] "MESSAGE")");
  RE2::GlobalReplace(&message, R"(\\(["\\]))", R"(\1)");
  const std::string line = "break " + place;
  Core& core = context.core;
  return core.run().WhilePaused([&] {
    const absl::StatusOr<int> set =
        core.breakpoints().Set(BreakCommand::Parse(line).value_or(BreakCommand{line}), message);
    core.advisor().ReviewNew();
    return set.status();
  });
}

absl::Status SetDriverMessages(CommandContext& context, const std::string& arguments) {
  if (!arguments.empty() && arguments != "on" && arguments != "off")
    return Usage("set print driver-messages on|off");
  context.core.output().ShowDriverMessages(arguments != "off");
  return absl::OkStatus();
}

absl::Status ShowPlacement(CommandContext& context, const std::string& /*arguments*/) {
  context.core.output().Show(context.core.backend().DescribePlacement());
  return absl::OkStatus();
}

}  // namespace jdbg::debug
