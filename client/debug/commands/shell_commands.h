#ifndef JDBG_CLIENT_DEBUG_COMMANDS_SHELL_COMMANDS_H_
#define JDBG_CLIENT_DEBUG_COMMANDS_SHELL_COMMANDS_H_

#include <string>

#include "absl/status/status.h"
#include "client/debug/commands/context.h"

namespace jdbg::debug {

// The debugger's commands that start a program, which runs on this machine.
absl::Status RunShell(CommandContext& context, const std::string& arguments);
absl::Status RunMake(CommandContext& context, const std::string& arguments);
absl::Status PipeToShell(CommandContext& context, const std::string& arguments);
absl::Status EditSource(CommandContext& context, const std::string& arguments);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_COMMANDS_SHELL_COMMANDS_H_
