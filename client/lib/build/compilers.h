#ifndef JDBG_CLIENT_LIB_BUILD_COMPILERS_H_
#define JDBG_CLIENT_LIB_BUILD_COMPILERS_H_

#include <string>
#include <vector>

#include "client/lib/build/platform.h"

namespace jdbg {

// The host's compilers for one platform.
struct Compilers {
  // Fails only where nothing at all can be built. A failure names the package to install. CUDA
  // toolkits are looked for on PATH and under `root`.
  static absl::StatusOr<Compilers> Choose(const Platform& platform, const Path& root = "/");

  // nvcc, with the flags that make it build for the platform's CPU.
  std::vector<std::string> NvccCommand() const;
  std::vector<std::string> TargetFlags() const;

  // Empty leaves the choice to the build, as for this machine.
  std::string c;
  std::string cxx;

  // Why no CUDA code can be built. Only a project that has some will mind.
  absl::Status cuda_obstacle;
  std::string nvcc;
  // What nvcc's -target-dir must be, if anything.
  std::string target_folder;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_COMPILERS_H_
