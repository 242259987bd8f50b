#ifndef JDBG_CLIENT_DEBUG_COMMANDS_GPU_COMMANDS_H_
#define JDBG_CLIENT_DEBUG_COMMANDS_GPU_COMMANDS_H_

#include <string>

#include "absl/status/status.h"
#include "client/debug/commands/context.h"
#include "client/debug/control/core.h"

namespace jdbg::debug {

// The commands for the GPU that jdbg adds to the debugger's.
absl::Status ShowGpuThreads(CommandContext& context, const std::string& arguments);
absl::Status ShowGpuLaunches(CommandContext& context, const std::string& arguments);
absl::Status ShowGpuWarp(CommandContext& context, const std::string& arguments);
absl::Status ShowGpuBlock(CommandContext& context, const std::string& arguments);
absl::Status ShowGpuArray(CommandContext& context, const std::string& arguments);
absl::Status FocusOnPixel(CommandContext& context, const std::string& arguments);
absl::Status CatchLaunch(CommandContext& context, const std::string& arguments);
absl::Status CatchApiError(CommandContext& context, const std::string& arguments);

absl::Status BreakOnLaunch(Core& core, bool is_on);
absl::Status BreakOnApiError(Core& core, bool is_on);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_COMMANDS_GPU_COMMANDS_H_
