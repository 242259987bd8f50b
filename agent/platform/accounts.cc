#include "agent/platform/accounts.h"

#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

// /etc/passwd and /etc/group both begin NAME:PASSWORD:ID:
enum Column { kName = 0, kId = 2, kMembers = 3 };

std::optional<std::vector<std::string>> FindRow(const System& system, const Path& file,
                                                Column column, const std::string& value) {
  for (const std::string& line : SplitLines(system.Read(file).value_or(""))) {
    std::vector<std::string> row = absl::StrSplit(line, ':');
    if (row.size() > kMembers && row[column] == value) return row;
  }
  return std::nullopt;
}

std::optional<Group> FindGroupBy(const System& system, Column column, const std::string& value) {
  const std::optional<std::vector<std::string>> row = FindRow(system, "/etc/group", column, value);
  Group group;
  if (!row || !absl::SimpleAtoi((*row)[kId], &group.id)) return std::nullopt;
  group.name = (*row)[kName];
  group.members = absl::StrSplit((*row)[kMembers], ',', absl::SkipEmpty());
  return group;
}

}  // namespace

std::optional<Group> FindGroup(const System& system, const std::string& name) {
  return FindGroupBy(system, kName, name);
}

std::optional<Group> FindGroup(const System& system, gid_t id) {
  return FindGroupBy(system, kId, std::to_string(id));
}

std::string UserName(const System& system, uid_t id) {
  const auto row = FindRow(system, "/etc/passwd", kId, std::to_string(id));
  return row ? (*row)[kName] : "";
}

}  // namespace jdbg::agent
