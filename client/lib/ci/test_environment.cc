#include "client/lib/ci/test_environment.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "proto/fields.h"

namespace jdbg::ci {

absl::Status AddTestEnvironment(const suite::Test& test, const Environment& login, Launch& launch) {
  Environment& variables = launch.variables;
  for (const auto& [name, value] : ToEnvironment(test.environment())) variables[name] = value;
  const Environment before = variables;
  static const LazyRE2 kChange = {
      "(?s)([^=]+)=(set|unset|reset|(string|path_list|cmake_list)_(?:append|prepend)):(.*)",
      RE2::Latin1};
  for (const std::string& change : test.environment_changes()) {
    std::string name;
    std::string operation;
    std::string kind;
    std::string text;
    if (!RE2::FullMatch(change, *kChange, &name, &operation, &kind, &text)) {
      return absl::InvalidArgumentError("its ENVIRONMENT_MODIFICATION has " + change +
                                        "\nWrite NAME=OPERATION:VALUE.");
    }
    const std::string old = ValueOf(
        variables.contains(name) || launch.unset_variables.contains(name) ? variables : login,
        name);
    const char* separator = old.empty() || kind == "string" ? "" : kind == "path_list" ? ":" : ";";
    if (operation == "set") {
      variables[name] = text;
    } else if (operation.ends_with("_append")) {
      variables[name] = absl::StrCat(old, separator, text);
    } else if (operation.ends_with("_prepend")) {
      variables[name] = absl::StrCat(text, separator, old);
    } else if (operation == "reset" && before.contains(name)) {
      variables[name] = before.at(name);
    } else {
      variables.erase(name);
      launch.unset_variables.erase(name);
      if (operation == "unset") launch.unset_variables.insert(name);
    }
  }
  return absl::OkStatus();
}

}  // namespace jdbg::ci
