#include "client/debug/commands/source_commands.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "base/files.h"
#include "base/shell.h"

namespace jdbg::debug {

absl::Status ListSource(CommandContext& context, const std::string& arguments) {
  return context.source.List(arguments);
}

absl::Status SearchForwards(CommandContext& context, const std::string& arguments) {
  return context.source.Search(arguments, /*backwards=*/false);
}

absl::Status SearchBackwards(CommandContext& context, const std::string& arguments) {
  return context.source.Search(arguments, /*backwards=*/true);
}

absl::Status AddSourceFolders(CommandContext& context, const std::string& arguments) {
  for (const absl::string_view folder : absl::StrSplit(arguments, ':', absl::SkipEmpty())) {
    const Path root = context.HostPath(std::string(folder));
    if (!IsFolder(root))
      return absl::NotFoundError(root.string() + " is not a folder on this machine.");
    context.core.sources().AddRoot(root);
  }
  return absl::OkStatus();
}

absl::Status SetListSize(CommandContext& context, const std::string& arguments) {
  int lines = 0;
  if (arguments != "unlimited" && !absl::SimpleAtoi(arguments, &lines))
    return Usage("set listsize LINES|unlimited");
  context.source.SetListSize(lines);
  return absl::OkStatus();
}

absl::Status SubstitutePath(CommandContext& context, const std::string& arguments) {
  const auto paths = ShellSplit(arguments);
  if (!paths.ok() || paths->size() != 2) return Usage("set substitute-path FROM TO");
  context.core.sources().AddSubstitution(paths->front(), context.HostPath(paths->back()));
  return absl::OkStatus();
}

absl::Status RefuseTextInterface(CommandContext& /*context*/, const std::string& /*arguments*/) {
  return absl::UnimplementedError(
      "gdb's text interface needs the debugger's own terminal, which jdbg's console is not. Use "
      "`list` and `display`.");
}

}  // namespace jdbg::debug
