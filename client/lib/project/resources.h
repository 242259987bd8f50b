#ifndef JDBG_CLIENT_LIB_PROJECT_RESOURCES_H_
#define JDBG_CLIENT_LIB_PROJECT_RESOURCES_H_

// The files that come with jdbg. They are found relative to the running binary, so a build folder
// and an installation work alike.

#include <cstdint>
#include <optional>
#include <string>

#include "base/files.h"

namespace jdbg {

// As `uname -m` prints it.
std::string HostArchitecture();

// A kind of CPU, and the host's tools for it.
struct Cpu {
  bool is_host() const;
  // Whether it can run that CPU's programs, given their libraries.
  bool Runs(const Cpu& other) const { return other.machine == machine || other.machine == narrow; }
  // "aarch64-linux-gnu-g++" for "g++". $CROSS_COMPILE sets another prefix.
  std::string Tool(const std::string& tool) const;
  // Debian's and Ubuntu's name for it: "g++-aarch64-linux-gnu".
  std::string Package(const std::string& package) const;

  // In the names of jdbg's files.
  std::string name;
  std::string triple;
  // ELF's numbers for it, and for its 32-bit kind.
  uint16_t machine = 0;
  uint16_t narrow = 0;
};

// From what `uname -m` prints.
absl::StatusOr<Cpu> FindCpu(const std::string& architecture);
// Nothing for one that no board has.
std::optional<Cpu> CpuOfElf(uint16_t machine);

absl::StatusOr<Path> FindAgentBinary(const std::string& architecture);
// NAME.cmake of toolchains/.
absl::StatusOr<Path> FindToolchainFile(const std::string& name);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_PROJECT_RESOURCES_H_
