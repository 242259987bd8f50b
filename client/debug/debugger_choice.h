#ifndef JDBG_CLIENT_DEBUG_DEBUGGER_CHOICE_H_
#define JDBG_CLIENT_DEBUG_DEBUGGER_CHOICE_H_

#include <string>

#include "client/target/agent_client.h"

namespace jdbg::debug {

struct DebuggerChoice {
  v1::Debugger debugger;
  bool can_stop_in_kernels = false;
  // Why it cannot, and what to do about that.
  std::string limitation;
};

// Picks the board's best debugger, or examines the one that `wanted` names.
absl::StatusOr<DebuggerChoice> ChooseDebugger(AgentClient& agent, const std::string& wanted);

// What to do for a board without a working cuda-gdb.
inline constexpr const char* kGetCudaGdb =
    "Install the package cuda-gdb-X-Y of its CUDA version, or name one with --debugger PATH.";

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_DEBUGGER_CHOICE_H_
