#include "client/debug/commands/value_commands.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "client/debug/commands/command_text.h"
#include "client/debug/inspect/expressions.h"
#include "re2/re2.h"

namespace jdbg::debug {

absl::Status ReachGpuMemory(Core& core, std::string& line) {
  // The word, a format, options, and what makes `set` an assignment.
  static const LazyRE2 kForm = {
      R"((\s*[a-z]+\s*(?:-.*?\s--\s+)?(?:/\w+\s*)?(?:var(?:iable)?\s+)?)(.*))", RE2::Latin1};
  static const LazyRE2 kAssignment = {R"(\s*set\s+(?:var\w*\s|[*({$]|[\w.]+(?:\[|->)).*)",
                                      RE2::Latin1};
  const CommandText command(line);
  std::string head;
  std::string expression;
  if (core.run().is_running() || !RE2::FullMatch(line, *kForm, &head, &expression) ||
      (command.word == "set" && !RE2::FullMatch(line, *kAssignment)))
    return absl::OkStatus();
  DevicePointers& pointers = core.pointers();
  const bool is_display = command.Is("display", 4);
  if (is_display && HasSideEffect(expression)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string reached, command.word == "x"
                                                  ? pointers.ReachThrough(expression)
                                                  : pointers.Reach(expression));
  line = head + reached;
  return absl::OkStatus();
}

absl::Status CheckWatchable(Core& core, const std::string& arguments) {
  static const LazyRE2 kForm = {R"((?:-l\w*\s+)?(.*?)(?:\s+(?:if|thread|mask)\s.*)?)", RE2::Latin1};
  std::string expression;
  if (!core.subject().is_cuda || !RE2::FullMatch(arguments, *kForm, &expression))
    return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string reached,
                   HasSideEffect(expression) ? expression : core.pointers().Reach(expression));
  // In a kernel, each type names its memory.
  const std::string types = core.channel().Capture("whatis " + expression).value_or("");
  if (!absl::StrContains(reached, "@global") && !RE2::PartialMatch(types, R"(@[a-z]+\b)"))
    return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      expression,
      " is on the GPU, which has no watchpoints.\nSet a breakpoint with a condition at the lines "
      "that write it, or list their values with `jdbg trace`."));
}

}  // namespace jdbg::debug
