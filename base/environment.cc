#include "base/environment.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace jdbg {

Environment ParseEnvironment(const std::vector<std::string>& entries) {
  Environment environment;
  for (const std::string& entry : entries) {
    const size_t equals = entry.find('=');
    if (equals != std::string::npos)
      environment[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return environment;
}

std::vector<std::string> FormatEnvironment(const Environment& environment) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : environment) entries.push_back(absl::StrCat(name, "=", value));
  return entries;
}

bool IsVariableName(absl::string_view name) {
  const auto is_allowed = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  return !name.empty() && !absl::ascii_isdigit(name.front()) &&
         std::ranges::all_of(name, is_allowed);
}

Environment CurrentEnvironment() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return ParseEnvironment(entries);
}

std::string GetEnv(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string ValueOf(const Environment& environment, const std::string& name) {
  const auto variable = environment.find(name);
  return variable == environment.end() ? "" : variable->second;
}

void AppendToPath(const Path& folder, const std::string& name, Environment& environment) {
  if (folder.empty()) return;
  std::string& list = environment[name];
  absl::StrAppend(&list, list.empty() ? "" : ":", folder.string());
}

absl::StatusOr<Path> JdbgHome() {
  if (const std::string home = GetEnv("JDBG_HOME"); !home.empty()) {
    return std::filesystem::absolute(home);
  }
  if (const std::string home = GetEnv("HOME"); !home.empty()) return Path(home) / ".jdbg";
  return absl::FailedPreconditionError(
      "neither HOME nor JDBG_HOME is set\nSet JDBG_HOME to a folder for jdbg's state.");
}

}  // namespace jdbg
