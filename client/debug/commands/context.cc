#include "client/debug/commands/context.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/environment.h"

namespace jdbg::debug {

Path CommandContext::HostPath(const std::string& typed) const {
  const bool is_quoted =
      typed.size() >= 2 && typed.front() == typed.back() && absl::StrContains("\"'", typed.front());
  const std::string name = is_quoted ? typed.substr(1, typed.size() - 2) : typed;
  if (name.empty()) return {};
  return folder / (absl::StartsWith(name, "~/") ? GetEnv("HOME") + name.substr(1) : name);
}

absl::Status Usage(absl::string_view form) {
  return absl::InvalidArgumentError(absl::StrCat("Usage: ", form));
}

}  // namespace jdbg::debug
