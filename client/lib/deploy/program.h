#ifndef JDBG_CLIENT_LIB_DEPLOY_PROGRAM_H_
#define JDBG_CLIENT_LIB_DEPLOY_PROGRAM_H_

#include <optional>
#include <string>

#include "client/lib/deploy/deployer.h"

namespace jdbg {

struct BoardProgram {
  Path path;
  // Where it starts by default: its deploy's folder, else the user's home.
  Path folder;
  // Unset for a path on the board.
  std::optional<v1::BuildPin> pin;
  // Set if an earlier command has deployed it.
  std::optional<v1::DeployedProgram> earlier;
};

// Whether jdbg built the files of this origin.
bool IsBuiltOrigin(const std::string& origin);

// The path in ":/a/path", which is how users name a file on the board.
std::optional<Path> AsBoardPath(const std::string& text);

// The user's home folder on the board.
Path BoardHome(const AgentClient& agent);

// A path of the board as the user gave it: with no colon before it, and with the home for `~`.
Path OnBoard(const AgentClient& agent, const std::string& path);

// Finds what a user means by PROGRAM, in this order:
//   1. `:/a/path` on the board;
//   2. something that the build of `deploy` made, unless written as ./NAME;
//   3. a file on this machine, which is first sent if it has changed, and replaces nothing else;
//   4. anything else in that deploy, or in the checkout's tests;
//   5. outside a project, something in exactly one other deploy of this user's.
absl::StatusOr<BoardProgram> ResolveProgram(AgentClient& agent, const std::string& program,
                                            const DeployOptions& deploy);

// In the build that a deploy has just made.
absl::StatusOr<BoardProgram> FindInBuild(AgentClient& agent, const std::string& program,
                                         const DeployOptions& deploy, uint64_t build);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_DEPLOY_PROGRAM_H_
