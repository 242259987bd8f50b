#ifndef JDBG_CLIENT_LIB_BUILD_PROFILE_RULES_H_
#define JDBG_CLIENT_LIB_BUILD_PROFILE_RULES_H_

// Makes the profile hold against a project's own flags. agent/compilers does that for each call of
// a compiler, and hold_profile.cmake for CMake's variables.

#include <string>
#include <vector>

#include "client/lib/build/platform.h"
#include "client/lib/project/project.h"
#include "jdbg/v1/builds.pb.h"

namespace jdbg {

class ProfileRules {
 public:
  // `folder` is the build's, on the machine that builds.
  ProfileRules(const BuildSettings& settings, const Platform& platform, const Path& folder);

  v1::CompilerRules& rules() { return rules_; }

  // Objects from other rules have other flags than the build knows of, and must be built again.
  std::string Identity() const;

  // For a toolchain file.
  std::string CmakeScript() const;

  // The command, under that machine's `agent`.
  std::vector<std::string> Wrap(const Path& agent, std::vector<std::string> command) const;

  // Where the build lists what was overridden, and a line for people from that file's text. Empty
  // if it has nothing.
  Path notes_file() const { return rules_.notes_file(); }
  std::string Summarize(const std::string& notes) const;

  Path calls_folder() const { return rules_.calls_folder(); }

 private:
  bool is_on_ = true;
  v1::CompilerRules rules_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_PROFILE_RULES_H_
