#ifndef JDBG_CLIENT_LIB_BUILD_BUILD_PLACE_H_
#define JDBG_CLIENT_LIB_BUILD_BUILD_PLACE_H_

#include <optional>

#include "client/lib/build/build_request.h"
#include "client/lib/build/compilers.h"

namespace jdbg {

// Chooses between the host and the board, and returns the host's compilers or nothing. For the host
// it sets the platform's sysroot, and first makes the mirror where a build needs one.
absl::StatusOr<std::optional<Compilers>> ChooseBuildPlace(BuildRequest& request);

// Whether the board may build instead, now that the host lacks this. If so, it says that.
bool MovesToBoard(const BuildRequest& request, const absl::Status& lack, bool needs_cuda);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_BUILD_PLACE_H_
