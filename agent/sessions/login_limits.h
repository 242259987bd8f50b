#ifndef JDBG_AGENT_SESSIONS_LOGIN_LIMITS_H_
#define JDBG_AGENT_SESSIONS_LOGIN_LIMITS_H_

#include <sys/types.h>

#include <string>
#include <vector>

#include "jdbg/v1/agent.pb.h"

// One `serve` outlasts many logins. A program gets the resource limits, niceness, umask and CPUs of
// the login that asked for it, and not those of the login that happened to start `serve`.

namespace jdbg::agent {

// The umask is this process's own in any case.
v1::LoginLimits ReadLimits(pid_t pid);

// All but the umask. Returns a warning for each that the kernel refuses.
std::vector<std::string> ApplyLimits(const v1::LoginLimits& limits, pid_t pid);

// Whether a process with the limits `own` can give `wanted` to its children, with no privilege.
bool CanGiveLimits(const v1::LoginLimits& own, const v1::LoginLimits& wanted);

// Frees `serve` from what its first login chose for itself. Call it before any thread exists.
void LiftOwnLimits();

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_LOGIN_LIMITS_H_
