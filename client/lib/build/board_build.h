#ifndef JDBG_CLIENT_LIB_BUILD_BOARD_BUILD_H_
#define JDBG_CLIENT_LIB_BUILD_BOARD_BUILD_H_

#include <memory>
#include <string>
#include <vector>

#include "client/lib/build/host_build.h"
#include "client/lib/build/makefile_build.h"
#include "client/lib/build/profile_rules.h"
#include "client/lib/deploy/mirror.h"

namespace jdbg {

// Builds with the board's own compilers. The sources go there as a hidden deploy, and the results
// come back, so that they are checked, kept and deployed like any others.
class BoardBuild {
 public:
  BoardBuild(AgentClient& agent, const BuildRequest& request, const BuildSite& site)
      : agent_(agent), request_(request), project_(request.project), site_(site) {}

  // Returns what to deploy. For tests that is nothing, and `tests_folder` has the whole build.
  absl::StatusOr<std::vector<Root>> Run();

  Path tests_folder() const { return site_.folder / "build"; }
  // Where the board has the results already.
  const Path& board_copy() const { return board_copy_; }

  // Mirrors what a build command has made in the project or its build folder, and returns the copy,
  // which is in `into`. It is empty if there is nothing.
  absl::StatusOr<Path> FetchMade(const Path& relative, bool is_in_build_folder,
                                 const Path& into) const;

  ProfileRules rules() const;

 private:
  absl::Status SendSources();
  absl::Status RunTool(const std::vector<std::string>& words, const Environment& environment) const;
  absl::Status RunCommand(const std::string& command, const std::string& identity,
                          Environment environment) const;
  absl::Status RunCmake(const Environment& environment) const;
  absl::StatusOr<std::vector<Root>> FetchCmakeResults();
  absl::StatusOr<Path> Fetch(const Path& path, MirrorOptions options, const char* skip = "") const;

  AgentClient& agent_;
  const BuildRequest& request_;
  const Project& project_;
  const BuildSite site_;
  std::optional<MakefileBuild> make_;
  std::vector<std::string> left_out_;
  // On the board: the project's root, that of its CMakeLists.txt, and the folder for what is built.
  Path source_;
  Path cmake_source_;
  Path folder_;
  Path board_copy_;
  std::unique_ptr<RemoteSession> link_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_BOARD_BUILD_H_
