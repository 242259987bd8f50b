#ifndef JDBG_CLIENT_DEBUG_COMMANDS_FILE_COMMANDS_H_
#define JDBG_CLIENT_DEBUG_COMMANDS_FILE_COMMANDS_H_

#include <string>

#include "absl/status/status.h"
#include "base/files.h"
#include "client/debug/commands/context.h"

namespace jdbg::debug {

// The debugger's commands that read or write files. It may run on the board, but its user's files
// are here.
absl::Status DumpToFile(CommandContext& context, const std::string& arguments);
absl::Status AppendToFile(CommandContext& context, const std::string& arguments);
absl::Status GenerateCoreFile(CommandContext& context, const std::string& arguments);
absl::Status SaveBreakpoints(CommandContext& context, const std::string& arguments);
absl::Status RestoreFromFile(CommandContext& context, const std::string& arguments);
absl::Status SetLogging(CommandContext& context, const std::string& arguments);

// Sends a file of this machine's to the debugger, and runs `before` + its path there + `after`.
absl::Status RunWithInputFile(CommandContext& context, const std::string& before, const Path& file,
                              const std::string& after);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_COMMANDS_FILE_COMMANDS_H_
