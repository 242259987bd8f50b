#ifndef JDBG_AGENT_PLATFORM_ACCOUNTS_H_
#define JDBG_AGENT_PLATFORM_ACCOUNTS_H_

// The board's groups, from its own files. A static program cannot use the name service.

#include <sys/types.h>
#include <unistd.h>

#include <optional>
#include <set>
#include <string>

#include "agent/platform/system.h"

namespace jdbg::agent {

struct Group {
  std::string name;
  gid_t id = 0;
  std::set<std::string> members;
};

std::optional<Group> FindGroup(const System& system, const std::string& name);
std::optional<Group> FindGroup(const System& system, gid_t id);

// Empty when /etc/passwd lacks it.
std::string UserName(const System& system, uid_t id = geteuid());

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PLATFORM_ACCOUNTS_H_
