#include "client/project/resources.h"

#include <sys/utsname.h>

#include "absl/strings/str_cat.h"

namespace jdbg {
namespace {

absl::StatusOr<Path> Find(const Path& relative, absl::string_view what,
                          const std::string& architecture) {
  const Path prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  if (IsFile(prefix / relative)) return prefix / relative;
  return absl::NotFoundError(absl::StrCat("the ", what, " for ", architecture,
                                          " is missing: ", (prefix / relative).string(),
                                          "\nBuild it with `./dev build`."));
}

}  // namespace

std::string HostArchitecture() {
  utsname system{};
  uname(&system);
  return system.machine;
}

absl::StatusOr<CrossCpu> FindCrossCpu(const std::string& architecture) {
  if (architecture == "aarch64") return CrossCpu{"aarch64", "aarch64-linux-gnu"};
  // The second is a 32-bit system on a 64-bit CPU.
  if (architecture == "armv7l" || architecture == "armv8l") {
    return CrossCpu{"armhf", "arm-linux-gnueabihf"};
  }
  return absl::UnimplementedError(absl::StrCat("jdbg does not support the CPU '", architecture,
                                               "'\nUse a board with aarch64, armv7l or x86_64."));
}

absl::StatusOr<Path> FindAgentBinary(const std::string& architecture) {
  if (architecture == HostArchitecture()) return Find("bin/jdbg-agent", "agent", architecture);
  ASSIGN_OR_RETURN(const CrossCpu cpu, FindCrossCpu(architecture));
  return Find("libexec/jdbg/jdbg-agent-" + cpu.name, "agent", architecture);
}

absl::StatusOr<Path> FindToolchainFile(const CrossCpu& cpu) {
  return Find("share/jdbg/toolchains/" + cpu.name + ".cmake", "toolchain file", cpu.name);
}

}  // namespace jdbg
