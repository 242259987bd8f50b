#ifndef JDBG_CLIENT_DEBUG_COMMANDS_HELP_H_
#define JDBG_CLIENT_DEBUG_COMMANDS_HELP_H_

#include <string>

#include "absl/status/status.h"
#include "client/debug/commands/context.h"

namespace jdbg::debug {

// The debugger's list, and then jdbg's own commands.
absl::Status ShowHelp(CommandContext& context, const std::string& arguments);
absl::Status RefuseGpuCommand(CommandContext& context, const std::string& arguments);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_COMMANDS_HELP_H_
