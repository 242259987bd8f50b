#ifndef JDBG_CLIENT_PROJECT_RESOURCES_H_
#define JDBG_CLIENT_PROJECT_RESOURCES_H_

// The files that come with jdbg. They are found relative to the running binary, so a build folder
// and an installation work alike.

#include <string>

#include "base/files.h"

namespace jdbg {

// As `uname -m` prints it.
std::string HostArchitecture();

// A board's CPU, where it is not the host's.
struct CrossCpu {
  std::string compiler() const { return triple + "-g++"; }
  std::string compiler_package() const { return "g++-" + triple; }

  // In the names of jdbg's files.
  std::string name;
  std::string triple;
};

absl::StatusOr<CrossCpu> FindCrossCpu(const std::string& architecture);

absl::StatusOr<Path> FindAgentBinary(const std::string& architecture);
absl::StatusOr<Path> FindToolchainFile(const CrossCpu& cpu);

}  // namespace jdbg

#endif  // JDBG_CLIENT_PROJECT_RESOURCES_H_
