#include "client/lib/project/environment_file.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"

namespace jdbg {

absl::StatusOr<Environment> ReadEnvironmentFile(const Path& file) {
  static const LazyRE2 kNothing = {R"(\s*(?:#.*)?)", RE2::Latin1};
  static const LazyRE2 kAssignment = {
      R"re(\s*(?:export\s+)?([A-Za-z_]\w*)\s*=\s*(?:"(.*?)"|'(.*?)'|(.*?))(?:\s+#.*)?\s*)re",
      RE2::Latin1};
  ASSIGN_OR_RETURN(const std::vector<std::string> lines, ReadTextLines(file));
  Environment variables;
  int number = 0;
  for (const std::string& line : lines) {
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
