#ifndef JDBG_CLIENT_DEBUG_DEBUGGER_CHOICE_H_
#define JDBG_CLIENT_DEBUG_DEBUGGER_CHOICE_H_

#include <string>
#include <vector>

#include "client/target/agent_client.h"

namespace jdbg::debug {

struct DebuggerChoice {
  v1::Debugger debugger;
  bool can_stop_in_kernels = false;
  // Why it cannot, and what to do about that.
  std::string limitation;
  std::vector<v1::Gpu> gpus;
  // A fault of the board's set-up, with which a program would run through its kernel breakpoints.
  absl::Status obstacle;
  // For the program's library path, if not empty.
  std::string back_end_folder;
};

// Picks the board's best debugger, or examines the one that `wanted` names. `variables` are the
// program's own.
absl::StatusOr<DebuggerChoice> ChooseDebugger(AgentClient& agent, const std::string& wanted,
                                              const Environment& variables = {});

// What to do for a board without a working cuda-gdb.
inline constexpr const char* kGetCudaGdb =
    "Install the package cuda-gdb-X-Y of its CUDA version, or name one with --debugger PATH.";

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_DEBUGGER_CHOICE_H_
