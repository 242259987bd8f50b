#ifndef JDBG_CLIENT_DEBUG_BACKEND_SETUP_H_
#define JDBG_CLIENT_DEBUG_BACKEND_SETUP_H_

// How the debugger is started, and told about the program.

#include <string>
#include <vector>

#include "client/lib/target/launch.h"

namespace jdbg::debug {

// Does nothing for an empty folder.
void AddToLibraryPath(const std::string& folder, const Environment& login, Launch& launch);

// For when the agent says that the pinned program is at this path. A server that has been started
// cannot be given another library path.
absl::Status MoveLaunch(const Path& program, bool has_server, Launch& launch);

v1::Process DebuggerProcess(const Path& debugger, const Environment& login, const Launch& launch);
// It talks on its standard streams, and starts the program when the debugger says so.
v1::Process ServerProcess(const Path& server, const Environment& login, const Launch& launch);

// Makes it a debugger that will be given a process as it starts. That is the one way in which every
// cuda-gdb attaches under MI: its `attach` command may never answer, or crash.
void PrepareToAttach(v1::Process& debugger);
Path WorkingFolderOf(const v1::RunningProcess& process);
void AddAttachment(const v1::RunningProcess& process, v1::Process& debugger);

// Console commands for every session. An old gdb may lack some, and does without.
std::vector<std::string> Preferences();

// gdb counts on the shell to start the wrapper that gives the program its streams. Without the
// shell it would miss the program's start, and let it run with no breakpoints.
inline constexpr const char* kStartWithShell = "set startup-with-shell on";

// Makes gdb name a source line instead of printing the board's copy of it. Needs gdb 12.
inline constexpr const char* kKeepSourceClosed = "set source open off";

// Console commands after which `run` starts the program exactly as launched. The last one loads it.
// `terminal` is the program's terminal, or empty for pipes.
absl::StatusOr<std::vector<std::string>> ProgramCommands(const Launch& launch,
                                                         const Environment& login,
                                                         const std::string& terminal);

// The same for a debugger on the host, which has the board's files under `root` and reaches its
// server at `socket`. `program` is the host's copy.
absl::StatusOr<std::vector<std::string>> RemoteCommands(const Launch& launch,
                                                        const Environment& login, const Path& root,
                                                        const Path& socket, const Path& program);

// The parts of those that a debugger needs which has its own program and arguments.
std::vector<std::string> ConnectCommands(const Launch& launch, const Environment& login,
                                         const Path& root, const Path& socket);
absl::StatusOr<std::string> RemoteProgramCommand(const Path& program);

std::string LoadCommand(const Path& program);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_BACKEND_SETUP_H_
