#ifndef JDBG_CLIENT_DEBUG_SETUP_H_
#define JDBG_CLIENT_DEBUG_SETUP_H_

// How the debugger is started, and told about the program.

#include <string>
#include <vector>

#include "client/target/launch.h"

namespace jdbg::debug {

// Does nothing for an empty folder.
void AddToLibraryPath(const std::string& folder, const Environment& login, Launch& launch);

v1::Process DebuggerProcess(const Path& debugger, const Environment& login, const Launch& launch);

// Console commands for every session. An old gdb may lack some, and does without.
std::vector<std::string> Preferences();

// Makes gdb name a source line instead of printing the board's copy of it. Needs gdb 12.
inline constexpr const char* kKeepSourceClosed = "set source open off";

// Console commands after which `run` starts the program exactly as launched. The last one loads it.
// `terminal` is the program's terminal, or empty for pipes.
absl::StatusOr<std::vector<std::string>> ProgramCommands(const Launch& launch,
                                                         const Environment& login,
                                                         const std::string& terminal);

std::string LoadCommand(const Path& program);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_SETUP_H_
