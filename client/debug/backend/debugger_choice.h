#ifndef JDBG_CLIENT_DEBUG_BACKEND_DEBUGGER_CHOICE_H_
#define JDBG_CLIENT_DEBUG_BACKEND_DEBUGGER_CHOICE_H_

#include <memory>
#include <string>
#include <vector>

#include "client/lib/target/agent_client.h"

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
  uint64_t available_memory_bytes = 0;

  // Set when `debugger` runs on this machine: its agent, and the server on the board.
  std::shared_ptr<AgentClient> host;
  v1::Debugger server;
  // Why it runs where it does.
  std::string reason = "that is the fastest place for it";
};

// Picks the board's best debugger, or examines the one that `wanted` names. `variables` are the
// program's own.
absl::StatusOr<DebuggerChoice> ChooseDebugger(AgentClient& agent, const std::string& wanted,
                                              const Environment& variables = {});

// The same, once `debugger` is known, from the answer to a Describe with `gpus` and `gpu_access`.
DebuggerChoice ChoiceOf(const v1::Debugger& debugger, const v1::DescribeResponse& board,
                        const std::string& target_name);

// What to do for a board without a working cuda-gdb.
inline constexpr const char* kGetCudaGdb =
    "Install the package cuda-gdb-X-Y of its CUDA version, or name one with --debugger PATH.";

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_BACKEND_DEBUGGER_CHOICE_H_
