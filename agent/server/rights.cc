#include "agent/server/rights.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/process_status.h"

namespace jdbg::agent {

Rights Rights::Of(pid_t pid) {
  std::map<std::string, std::string> status = ReadProcessStatus(pid);
  const auto split = [](const std::string& ids) -> std::set<std::string> {
    return absl::StrSplit(ids, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  };
  Rights rights{split(status["Uid"]), split(status["Gid"] + " " + status["Groups"])};
  if (!absl::SimpleHexAtoi(status["CapEff"], &rights.capabilities)) rights.capabilities = 0;
  return rights;
}

bool Rights::Exceed(const Rights& other) const {
  return !std::ranges::includes(other.users, users) ||
         !std::ranges::includes(other.groups, groups) || (capabilities & ~other.capabilities) != 0;
}

}  // namespace jdbg::agent
