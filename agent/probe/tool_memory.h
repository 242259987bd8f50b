#ifndef JDBG_AGENT_PROBE_TOOL_MEMORY_H_
#define JDBG_AGENT_PROBE_TOOL_MEMORY_H_

#include <string>
#include <vector>

#include "base/subprocess.h"

namespace jdbg::agent {

// Runs a tool for an answer that lasts, such as its version. After a success, the same file with
// the same arguments and search paths is not run again: each `jdbg debug` would wait for it.
absl::StatusOr<CommandResult> AskOnce(const std::vector<std::string>& arguments,
                                      const Environment& environment);

// The next AskOnce runs its tool.
void ForgetToolAnswers();

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PROBE_TOOL_MEMORY_H_
