#ifndef JDBG_CLIENT_OPS_LAUNCH_H_
#define JDBG_CLIENT_OPS_LAUNCH_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/debug/backend/debugger_choice.h"
#include "client/lib/project/board_options.h"
#include "client/lib/project/project.h"
#include "client/lib/target/agent_client.h"
#include "client/lib/target/launch.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::ops {

inline constexpr const char* kBundleExtension = ".jdbg";

// For a program that is to have a terminal on the board.
struct Terminal {
  v1::TerminalSize size;
  // $TERM. It may be empty.
  std::string type;
};

// How a program is to be built and started: the request, on top of the launch of jdbg.toml that it
// names, on top of the project's settings.
struct LaunchChoice {
  LaunchSettings settings;
  v1::ProjectRequest build;
  // If not, a build that is out of date gets a warning.
  bool may_rebuild = true;
  // The debugger starts the program itself.
  bool is_debugged = false;
  uint32_t grace_seconds = kUnattendedGraceSeconds;
  std::optional<Terminal> terminal;
};

// `board` has settings by their keys in jdbg.toml.
absl::StatusOr<LaunchChoice> ChooseLaunch(
    const Workspace& workspace, const v1::StartRequest::Launch& request,
    const google::protobuf::Map<std::string, std::string>& board);

// Finds or sends the program, if the choice has one, and applies the settings.
absl::StatusOr<Launch> PrepareLaunch(const Workspace& workspace, AgentClient& agent,
                                     const LaunchChoice& choice);

// Refuses those that do not work together.
absl::Status CheckCheckers(const v1::StartRequest::Launch& launch,
                           const v1::VerdictOptions& options, bool is_check);

// Unset if the program is to be left alone.
std::optional<v1::StartSession::Catch> ChooseCatch(const v1::VerdictOptions& options);

// The workspace's, and the folder of a Python script.
std::vector<Path> SourceRootsOf(const Workspace& workspace, const LaunchChoice& choice);

absl::Status AskForLease(const AgentClient& agent, const BoardOptions& board,
                         const std::string& purpose, const std::vector<v1::Gpu>& debugged,
                         Launch& launch);
// Also warns of what the debugger cannot do.
absl::Status AskForLeaseToDebug(const AgentClient& agent, const BoardOptions& board,
                                const std::string& purpose, const debug::DebuggerChoice& choice,
                                Launch& launch);

// Builds and deploys the project, if the request wants that first.
absl::Status DeployIfWanted(const Workspace& workspace, const v1::StartRequest::Launch& request,
                            const LaunchChoice& choice);

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_LAUNCH_H_
