#ifndef JDBG_CLIENT_PROJECT_RESOURCES_H_
#define JDBG_CLIENT_PROJECT_RESOURCES_H_

// The files that come with jdbg. They are found relative to the running binary, so a build folder
// and an installation work alike.

#include <string>

#include "base/files.h"

namespace jdbg {

// As `uname -m` prints it.
std::string HostArchitecture();

absl::StatusOr<Path> FindAgentBinary(const std::string& architecture);
absl::StatusOr<Path> FindToolchainFile(const std::string& architecture);

}  // namespace jdbg

#endif  // JDBG_CLIENT_PROJECT_RESOURCES_H_
