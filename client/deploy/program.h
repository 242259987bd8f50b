#ifndef JDBG_CLIENT_DEPLOY_PROGRAM_H_
#define JDBG_CLIENT_DEPLOY_PROGRAM_H_

#include <optional>
#include <string>

#include "client/deploy/deployer.h"

namespace jdbg {

struct BoardProgram {
  Path path;
  // Where it starts by default: its deploy's folder, else the user's home.
  Path folder;
};

// The path in ":/a/path", which is how users name a file on the board.
std::optional<Path> AsBoardPath(const std::string& text);

// The user's home folder on the board.
Path BoardHome(const AgentClient& agent);

// Finds what a user means by PROGRAM, in this order:
//   1. `:/a/path` on the board;
//   2. something that the build of `deploy` made, unless written as ./NAME;
//   3. a file on this machine, which is first sent to that deploy if it has changed;
//   4. anything else in that deploy, or else in exactly one other.
absl::StatusOr<BoardProgram> ResolveProgram(AgentClient& agent, const std::string& program,
                                            const DeployOptions& deploy);

}  // namespace jdbg

#endif  // JDBG_CLIENT_DEPLOY_PROGRAM_H_
