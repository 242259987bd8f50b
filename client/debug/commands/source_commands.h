#ifndef JDBG_CLIENT_DEBUG_COMMANDS_SOURCE_COMMANDS_H_
#define JDBG_CLIENT_DEBUG_COMMANDS_SOURCE_COMMANDS_H_

#include <string>

#include "absl/status/status.h"
#include "client/debug/commands/context.h"

namespace jdbg::debug {

// The debugger's commands that show source, which is on this machine.
absl::Status ListSource(CommandContext& context, const std::string& arguments);
absl::Status SearchForwards(CommandContext& context, const std::string& arguments);
absl::Status SearchBackwards(CommandContext& context, const std::string& arguments);
absl::Status AddSourceFolders(CommandContext& context, const std::string& arguments);
absl::Status SetListSize(CommandContext& context, const std::string& arguments);
absl::Status SubstitutePath(CommandContext& context, const std::string& arguments);
absl::Status RefuseTextInterface(CommandContext& context, const std::string& arguments);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_COMMANDS_SOURCE_COMMANDS_H_
