#ifndef JDBG_CLIENT_DEBUG_COMMANDS_BACKTRACE_H_
#define JDBG_CLIENT_DEBUG_COMMANDS_BACKTRACE_H_

#include <string>

#include "absl/status/status.h"
#include "client/debug/commands/context.h"

namespace jdbg::debug {

// Whether the line asks for whole backtraces, with no count or option.
bool IsPlainBacktrace(const std::string& line);
absl::Status ShowFoldedBacktrace(Core& core, const std::string& line);

// Of each run of a library's frames, only the outermost stays, which is what the user's code has
// called. In a thread with no frame of the user's, only frames without a name are folded.
std::string FoldBacktrace(const std::string& text);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_COMMANDS_BACKTRACE_H_
