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
  // Of the headers that they bring along: "2.39". Empty if unknown.
  std::string Glibc() const;

  // Empty leaves the choice to the build, as for this machine.
  std::string c;
  std::string cxx;

  // Why no CUDA code can be built. Only a project that has some will mind.
  absl::Status cuda_obstacle;
  std::string nvcc;
  // What nvcc's -target-dir must be, if anything.
  std::string target_folder;
  // The toolkit's top folder, and the one with `include` and `lib` for the board's CPU.
  Path toolkit;
  Path cuda_folder;
  // The obstacle is only CUDA's runtime, which a mirror of the board would have.
  bool wants_mirror = false;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_COMPILERS_H_
