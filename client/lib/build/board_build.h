#ifndef JDBG_CLIENT_LIB_BUILD_BOARD_BUILD_H_
#define JDBG_CLIENT_LIB_BUILD_BOARD_BUILD_H_

#include <string>

#include "client/lib/build/platform.h"
#include "client/lib/deploy/deployer.h"
#include "client/lib/project/project.h"

namespace jdbg {

// Builds with the board's own compilers. The sources go there as a hidden deploy, and the results
// come back, so that they are checked, kept and deployed like any others.
class BoardBuild {
 public:
  // `name` sets this build's folder on the board apart from the project's others. `cmake_source` is
  // in the project, or empty for a build command.
  static absl::StatusOr<BoardBuild> Run(AgentClient& agent, const Project& project,
                                        const Platform& platform, const std::string& name,
                                        const Path& cmake_source, DeployOptions options);

  // On the board: the project's root, and the folder for what is built.
  const Path& source() const { return source_; }
  const Path& folder() const { return folder_; }

  // Mirrors a file or folder of the board, and returns the copy, which is in `into`. It is empty if
  // there is nothing.
  absl::StatusOr<Path> Fetch(const Path& path, const Path& into, bool only_code = false) const;

 private:
  BoardBuild(AgentClient& agent, Path source, Path folder)
      : agent_(&agent), source_(std::move(source)), folder_(std::move(folder)) {}

  AgentClient* agent_;
  Path source_;
  Path folder_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_BOARD_BUILD_H_
