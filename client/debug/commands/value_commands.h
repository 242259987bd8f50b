#ifndef JDBG_CLIENT_DEBUG_COMMANDS_VALUE_COMMANDS_H_
#define JDBG_CLIENT_DEBUG_COMMANDS_VALUE_COMMANDS_H_

#include <string>

#include "absl/status/status.h"
#include "client/debug/commands/context.h"

namespace jdbg::debug {

// Rewrites the expressions in the command so that they reach the GPU's memory. See DevicePointers.
absl::Status ReachGpuMemory(Core& core, std::string& line);

// `watch` and its relatives. They are refused for the GPU's memory, where they would never fire.
absl::Status CheckWatchable(Core& core, const std::string& arguments);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_COMMANDS_VALUE_COMMANDS_H_
