#ifndef JDBG_CLIENT_BUILD_CMAKE_BUILD_H_
#define JDBG_CLIENT_BUILD_CMAKE_BUILD_H_

#include <cstdint>
#include <string>

#include "client/project/project.h"
#include "jdbg/v1/reports.pb.h"

namespace jdbg {

// What a build is for.
struct Platform {
  // "aarch64, sm_87".
  std::string Describe() const;

  std::string architecture;
  // Zero leaves the choice to nvcc.
  uint32_t sm = 0;
};

// Builds a CMake project with host and device debug information, in a folder of its own for each
// platform under the project's .jdbg/. The compilers' output goes to standard error.
absl::StatusOr<v1::BuildReport> BuildProject(const Project& project, const Platform& platform);

// The host's. Empty when there is none, which only a project with CUDA code will mind.
std::string ChooseNvcc();

}  // namespace jdbg

#endif  // JDBG_CLIENT_BUILD_CMAKE_BUILD_H_
