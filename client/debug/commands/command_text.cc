#include "client/debug/commands/command_text.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "client/debug/commands/command_table.h"

namespace jdbg::debug {
namespace {

// A backslash at the end of a line joins the next one to it.
absl::StatusOr<std::optional<std::string>> ReadJoinedLine(const LineSource& source, int depth) {
  ASSIGN_OR_RETURN(std::optional<std::string> line, source(depth));
  while (line && absl::EndsWith(*line, "\\")) {
    line->pop_back();
    ASSIGN_OR_RETURN(const std::optional<std::string> more, source(depth + 1));
    if (!more) break;
    *line += *more;
  }
  return line;
}

}  // namespace

CommandText::CommandText(absl::string_view line) {
  line = absl::StripAsciiWhitespace(line);
  const auto* end = std::find_if_not(line.begin(), line.end(), [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_';
  });
  // `!` and `|` are commands by themselves, and `#` starts a comment.
  const size_t length = std::max<size_t>(end - line.begin(), 1);
  word = std::string(line.substr(0, length));
  rest = std::string(absl::StripLeadingAsciiWhitespace(absl::ClippedSubstr(line, length)));
}

bool CommandText::Is(absl::string_view name, size_t shortest) const {
  return word.size() >= shortest && absl::StartsWith(name, word);
}

LineSource LinesOf(std::vector<std::string> lines) {
  return [lines = std::move(lines), next = size_t{0}](int /*depth*/) mutable {
    return next < lines.size() ? std::optional(lines[next++]) : std::nullopt;
  };
}

absl::StatusOr<std::vector<std::string>> ReadCommand(const LineSource& source) {
  std::vector<std::string> lines;
  int depth = 0;
  bool in_text = false;
  do {
    ASSIGN_OR_RETURN(const std::optional<std::string> line, ReadJoinedLine(source, depth));
    if (!line && lines.empty()) break;
    if (!line) {
      return absl::InvalidArgumentError(
          absl::StrCat("`", lines.front(), "` has no matching `end`."));
    }
    lines.push_back(*line);
    const CommandText command(*line);
    if (command.word == "end" && command.rest.empty()) {
      --depth;
      in_text = false;
    } else if (!in_text) {
      const CommandSpec& spec = FindCommand(*line).spec;
      // The lines of a text are not commands, so an `if` among them opens nothing.
      in_text = spec.Has(CommandSpec::kOpensText) ||
                (spec.Has(CommandSpec::kOpensTextIfBare) && command.rest.empty());
      if (in_text || spec.Has(CommandSpec::kOpensBlock)) ++depth;
    }
  } while (depth > 0);
  return lines;
}

std::string RepeatOf(const std::string& line) {
  const auto [spec, arguments] = FindCommand(line);
  if (spec.Has(CommandSpec::kRepeats)) return line;
  if (!spec.Has(CommandSpec::kRepeatsBare)) return "";
  return absl::StrCat(absl::StrReplaceAll(spec.name, {{"*", ""}}), arguments == "-" ? " -" : "");
}

}  // namespace jdbg::debug
