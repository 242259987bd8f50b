#ifndef JDBG_AGENT_SERVER_RIGHTS_H_
#define JDBG_AGENT_SERVER_RIGHTS_H_

#include <sys/types.h>

#include <cstdint>
#include <set>
#include <string>

namespace jdbg::agent {

// What a process may do, and hands on to the programs that it starts.
struct Rights {
  // None, for a process that cannot be seen.
  static Rights Of(pid_t pid);

  bool operator==(const Rights&) const = default;
  // Whether these include any that `other` lacks.
  bool Exceed(const Rights& other) const;

  std::set<std::string> users;
  std::set<std::string> groups;
  uint64_t capabilities = 0;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SERVER_RIGHTS_H_
