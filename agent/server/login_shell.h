#ifndef JDBG_AGENT_SERVER_LOGIN_SHELL_H_
#define JDBG_AGENT_SERVER_LOGIN_SHELL_H_

#include "absl/status/status.h"
#include "agent/server/home.h"
#include "base/environment.h"

namespace jdbg::agent {

// This login's variables, with what the user's shell would add in a terminal: the profile, and the
// part of .bashrc past its check for an interactive shell. The shell is asked again after a change
// of those files, after a boot, and once an hour.
Environment ReadTerminalEnvironment(const Home& home);

// Waits until standard input can be read. Returns false if those files change first: a link that
// is kept for the next run must then end.
bool AwaitInputWhileUnchanged();

// `jdbg-agent save-environment FILE`, which that shell runs.
absl::Status SaveEnvironment(const Path& file);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SERVER_LOGIN_SHELL_H_
