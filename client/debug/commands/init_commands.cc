#include "client/debug/commands/init_commands.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/commands/command_text.h"
#include "client/debug/commands/dispatch.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

// They are about gdb's own terminal, or would change how jdbg talks to it.
bool IsForPlainGdb(const std::string& line) {
  static const LazyRE2 kSettings = {
      R"(^\s*(?:tui|layout|focus|winheight|set\s+(?:hist\w*|(?:extended-)?prompt|pag\w*|confirm|width|height|)"
      R"(non-stop|(?:mi|target)-async|editing|style|tui|filename-display|source\s+open|startup-\S+))\b)"};
  return RE2::PartialMatch(line, *kSettings);
}

void RunEach(CommandContext& context, const std::string& origin,
             const std::vector<std::string>& text) {
  const LineSource lines = LinesOf(text);
  while (context.core.loop().CheckMaySend().ok()) {
    const absl::StatusOr<std::vector<std::string>> command = ReadCommand(lines);
    if (!command.ok()) return context.core.output().Warn(WithContext(command.status(), origin));
    if (command->empty()) return;
    if (IsForPlainGdb(command->front())) continue;
    context.core.output().Warn(WithContext(RunOneCommand(context, *command),
                                           absl::StrCat(origin, ": ", command->front())));
  }
}

}  // namespace

void RunInitCommands(CommandContext& context, const SessionPlan& plan) {
  // A resumed session has had them, and a replay has them in its log.
  if (plan.kept || !plan.replay.empty()) return;
  if (!plan.init_file.empty()) {
    const absl::StatusOr<std::vector<std::string>> lines = ReadTextLines(plan.init_file);
    context.core.output().Warn(lines.status());
    RunEach(context, plan.init_file, lines.value_or(std::vector<std::string>()));
  }
  RunEach(context, "jdbg.toml", SplitLines(absl::StrJoin(plan.project_commands, "\n")));
}

}  // namespace jdbg::debug
