#ifndef JDBG_BASE_ENVIRONMENT_H_
#define JDBG_BASE_ENVIRONMENT_H_

#include <map>
#include <string>
#include <vector>

#include "base/files.h"

namespace jdbg {

using Environment = std::map<std::string, std::string>;

// From and to NAME=VALUE entries. The last entry of a name wins.
Environment ParseEnvironment(const std::vector<std::string>& entries);
std::vector<std::string> FormatEnvironment(const Environment& environment);

// Whether a shell could set it.
bool IsVariableName(absl::string_view name);

Environment CurrentEnvironment();

// Empty when the variable is not set.
std::string GetEnv(const char* name);
std::string ValueOf(const Environment& environment, const std::string& name);

// Adds a folder to the end of a list such as PATH. Does nothing for an empty one.
void AppendToPath(const Path& folder, const std::string& name, Environment& environment);

// The folder with all of this user's jdbg state: $JDBG_HOME, else ~/.jdbg.
absl::StatusOr<Path> JdbgHome();

}  // namespace jdbg

#endif  // JDBG_BASE_ENVIRONMENT_H_
