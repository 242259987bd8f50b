#ifndef JDBG_CLIENT_DEBUG_COMMANDS_COMMAND_TEXT_H_
#define JDBG_CLIENT_DEBUG_COMMANDS_COMMAND_TEXT_H_

// Just enough of gdb's command language to know what a line is, and where a block ends.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace jdbg::debug {

// A line split into its first word and the rest.
struct CommandText {
  explicit CommandText(absl::string_view line);

  // Whether the word is `name`, or an abbreviation of it with at least `shortest` letters.
  bool Is(absl::string_view name, size_t shortest) const;

  std::string word;
  std::string rest;
};

// The next line of input, or nothing at its end. `depth` is the number of blocks that are open.
using LineSource = std::function<absl::StatusOr<std::optional<std::string>>(int depth)>;

LineSource LinesOf(std::vector<std::string> lines);

// One line, or a whole block up to its `end`. Empty at the end of the input.
absl::StatusOr<std::vector<std::string>> ReadCommand(const LineSource& source);

// What pressing Enter on an empty line does after `line`. Empty for nothing.
std::string RepeatOf(const std::string& line);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_COMMANDS_COMMAND_TEXT_H_
