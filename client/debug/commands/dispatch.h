#ifndef JDBG_CLIENT_DEBUG_COMMANDS_DISPATCH_H_
#define JDBG_CLIENT_DEBUG_COMMANDS_DISPATCH_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/debug/commands/context.h"

namespace jdbg::debug {

// Each takes one line, or a block up to its `end`.
// Runs any command of the console's, and deals with the stop that it leads to.
absl::Status RunOneCommand(CommandContext& context, const std::vector<std::string>& lines);
// For one that goes to the debugger.
absl::Status RunInDebugger(CommandContext& context, std::vector<std::string> lines);

// The whole lines that `typed` could become.
absl::StatusOr<std::vector<std::string>> CompleteCommand(CommandContext& context,
                                                         const std::string& typed);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_COMMANDS_DISPATCH_H_
