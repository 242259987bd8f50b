#ifndef JDBG_CLIENT_DEBUG_COMMANDS_SESSION_COMMANDS_H_
#define JDBG_CLIENT_DEBUG_COMMANDS_SESSION_COMMANDS_H_

#include <string>

#include "absl/status/status.h"
#include "client/debug/commands/context.h"

namespace jdbg::debug {

// The commands that act on the session as a whole.
absl::Status Quit(CommandContext& context, const std::string& arguments);
absl::Status PauseProgram(CommandContext& context, const std::string& arguments);
absl::Status RunScript(CommandContext& context, const std::string& arguments);
absl::Status RunToKernel(CommandContext& context, const std::string& arguments);
absl::Status SetLogPoint(CommandContext& context, const std::string& arguments);
absl::Status SetDriverMessages(CommandContext& context, const std::string& arguments);
absl::Status ShowPlacement(CommandContext& context, const std::string& arguments);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_COMMANDS_SESSION_COMMANDS_H_
