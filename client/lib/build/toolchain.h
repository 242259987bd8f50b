#ifndef JDBG_CLIENT_LIB_BUILD_TOOLCHAIN_H_
#define JDBG_CLIENT_LIB_BUILD_TOOLCHAIN_H_

#include <string>

#include "client/lib/build/compilers.h"
#include "client/lib/build/profile_rules.h"
#include "client/lib/project/project.h"

namespace jdbg {

// Text that CMake reads back as exactly this one argument.
std::string CmakeQuote(const std::string& text);

// The files and variables by which a build of any kind uses the right compilers.
struct Toolchain {
  // Writes the files into `folder`, leaving alone those that are right.
  static absl::StatusOr<Toolchain> Write(const Project& project, const Platform& platform,
                                         Compilers compilers, ProfileRules rules,
                                         const Path& folder);

  // The command, with the profile's rules on its compilers.
  std::vector<std::string> Wrap(std::vector<std::string> command) const {
    return rules.Wrap(agent, std::move(command));
  }

  // `failure`, unless the build has tried an nvcc that is not there. Then that is the cause.
  absl::Status Explain(const absl::Status& failure) const;

  Path folder;
  Compilers compilers;
  ProfileRules rules;
  // The host's own.
  Path agent;
  Path cmake_file;
  // The whole environment for CMake, and that for a build command.
  Environment for_cmake;
  Environment for_command;
  // Nothing that was built with another can be kept.
  std::string identity;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_TOOLCHAIN_H_
