#include "client/project/resources.h"

#include <sys/utsname.h>

#include "absl/strings/str_cat.h"

namespace jdbg {
namespace {

absl::StatusOr<Path> Find(const Path& relative, absl::string_view what,
                          const std::string& architecture) {
  if (architecture != HostArchitecture() && architecture != "aarch64") {
    return absl::UnimplementedError(absl::StrCat("jdbg has no ", what, " for the CPU '",
                                                 architecture,
                                                 "'\nUse a board with aarch64 or x86_64."));
  }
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

absl::StatusOr<Path> FindAgentBinary(const std::string& architecture) {
  return Find(architecture == HostArchitecture() ? "bin/jdbg-agent"
                                                 : "libexec/jdbg/jdbg-agent-" + architecture,
              "agent", architecture);
}

absl::StatusOr<Path> FindToolchainFile(const std::string& architecture) {
  return Find("share/jdbg/toolchains/" + architecture + ".cmake", "toolchain file", architecture);
}

}  // namespace jdbg
