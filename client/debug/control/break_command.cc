#include "client/debug/control/break_command.h"

#include <re2/re2.h>

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

constexpr const char* kBreakWord = "b|br|bre|brea|break|tb|tbr|tbre|tbrea|tbreak";

// `variable` has a $0 for the axis.
void AddCoordinates(const char* variable, const std::string& index,
                    std::vector<std::string>& terms) {
  if (index.empty()) return;
  std::vector<std::string> numbers =
      absl::StrSplit(index, absl::ByAnyChar("(), \t"), absl::SkipEmpty());
  numbers.resize(3, "0");
  for (size_t axis = 0; axis < numbers.size(); ++axis) {
    terms.push_back(
        absl::StrCat(absl::StrReplaceAll(variable, {{"$0", std::string(1, "xyz"[axis])}}),
                     " == ", numbers[axis]));
  }
}

}  // namespace

std::optional<BreakCommand> BreakCommand::Parse(const std::string& line) {
  constexpr const char* kNumbers = R"(\d+(?:\s*,\s*\d+){0,2})";
  static const RE2* const kCommand = [&] {
    const std::string index = absl::StrCat("(", kNumbers, R"(|\(\s*)", kNumbers, R"(\s*\)))");
    return new RE2(absl::StrCat(R"(\s*((?:)", kBreakWord, R"()(?:\s.*?)??)(?:\s+block\s+)", index,
                                R"()?(?:\s+thread\s+)", index, R"()?(?:\s+pixel\s+)", index,
                                R"()?(?:\s+if\b\s*(.+?))?\s*)"),
                   RE2::Latin1);
  }();
  BreakCommand command;
  std::string block;
  std::string thread;
  std::string pixel;
  std::string condition;
  if (!RE2::FullMatch(line, *kCommand, &command.start, &block, &thread, &pixel, &condition)) {
    return std::nullopt;
  }
  if (block.empty() && !thread.empty() && thread.find_first_of("(,") == std::string::npos) {
    command.start += " thread " + std::exchange(thread, "");
  }
  std::vector<std::string> terms;
  AddCoordinates("blockIdx.$0", block, terms);
  AddCoordinates("threadIdx.$0", thread, terms);
  AddCoordinates("blockIdx.$0 * blockDim.$0 + threadIdx.$0", pixel, terms);
  command.thread_terms = absl::StrJoin(terms, " && ");
  if (!condition.empty()) terms.push_back(terms.empty() ? condition : "(" + condition + ")");
  if (terms.empty()) return std::nullopt;
  command.condition = absl::StrJoin(terms, " && ");
  return command;
}

BreakCommand BreakCommand::At(const std::string& location, const std::string& condition) {
  static const LazyRE2 kThreadChoice = {R"(^\s*(?:block|thread|pixel)\s+[\d(]|^\s*$)"};
  if (!RE2::PartialMatch(condition, *kThreadChoice)) return {"break " + location, condition};
  BreakCommand command = Parse("break " + condition).value_or(BreakCommand{"break " + condition});
  command.start.insert(command.start.find('k') + 1, " " + location);
  return command;
}

}  // namespace jdbg::debug
