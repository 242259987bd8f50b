#ifndef JDBG_CLIENT_LIB_BUILD_BUILDER_H_
#define JDBG_CLIENT_LIB_BUILD_BUILDER_H_

#include <vector>

#include "client/lib/build/build_request.h"
#include "client/lib/build/sysroot.h"
#include "client/lib/deploy/deployer.h"
#include "client/lib/project/project.h"

namespace jdbg {

inline constexpr const char* kReadOnlyProjectAdvice =
    "Builds go there. Work in a copy of the project that is yours.";

struct Built {
  v1::BuildReport report;
  // What a deploy of the project sends.
  std::vector<Root> roots;
  // Where the board has those already, after a build there.
  std::string board_copy;
  v1::Provenance provenance;
};

// Builds in a folder under the project's .jdbg/ that is for this platform and profile alone.
absl::StatusOr<Built> BuildProject(BuildRequest request);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_BUILDER_H_
