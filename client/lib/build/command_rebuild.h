#ifndef JDBG_CLIENT_LIB_BUILD_COMMAND_REBUILD_H_
#define JDBG_CLIENT_LIB_BUILD_COMMAND_REBUILD_H_

#include <string>

#include "base/environment.h"
#include "client/lib/project/project.h"

namespace jdbg {

// make goes by times alone. So a build command that builds inside the project would keep the
// objects of another profile or board, unless it is told to build everything again.
class CommandRebuild {
 public:
  // `record` is a file that remembers the `settings` of the last build in that place.
  CommandRebuild(const Project& project, Path record, std::string settings);

  // Before the build.
  absl::Status Begin(Environment& environment) const;
  // After it has succeeded.
  absl::Status Finish() const { return ReplaceFile(record_, Describe()); }

 private:
  // With the versions of the programs to deploy, which the user's own make may replace.
  std::string Describe() const;

  const Project& project_;
  const bool builds_in_project_;
  const bool cleans_;
  const Path record_;
  const std::string settings_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_COMMAND_REBUILD_H_
