#include "client/project/environment_file.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace jdbg {

absl::StatusOr<Environment> ReadEnvironmentFile(const Path& file) {
  static const LazyRE2 kNothing = {R"(\s*(?:#.*)?)", RE2::Latin1};
  static const LazyRE2 kAssignment = {
      R"re(\s*(?:export\s+)?([A-Za-z_]\w*)\s*=\s*(?:"(.*?)"|'(.*?)'|(.*?))(?:\s+#.*)?\s*)re",
      RE2::Latin1};
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  if (absl::StrContains(text, '\0')) {
    return absl::InvalidArgumentError(file.string() + " is binary or UTF-16\nSave it as UTF-8.");
  }
  Environment variables;
  int number = 0;
  for (const std::string& line : SplitLines(text)) {
    ++number;
    if (RE2::FullMatch(line, *kNothing)) continue;
    std::string name;
    std::string in_double_quotes;
    std::string in_single_quotes;
    std::string bare;
    if (!RE2::FullMatch(line, *kAssignment, &name, &in_double_quotes, &in_single_quotes, &bare)) {
      return absl::InvalidArgumentError(
          absl::StrCat(file.string(), ":", number,
                       ": this is not NAME=VALUE\nA name has letters, digits and underscores."));
    }
    variables[name] = absl::StrCat(in_double_quotes, in_single_quotes, bare);
  }
  return variables;
}

}  // namespace jdbg
