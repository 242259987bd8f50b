#ifndef JDBG_CLIENT_LIB_BUILD_BUILD_RESULTS_H_
#define JDBG_CLIENT_LIB_BUILD_BUILD_RESULTS_H_

// What of a finished build is deployed.

#include <functional>
#include <string>
#include <vector>

#include "client/lib/deploy/file_set.h"

namespace jdbg {

// Of each path below a build folder: an RE2 expression for what only the build itself needs.
inline constexpr const char* kOnlyForBuilding =
    R"((^|/)(CMakeFiles|\.[^/]*|[^/]*-subbuild|_deps/[^/]*-src|[^/]*\.(o|a|d|ninja|dSYM))$)";

// The deepest folder that holds `folder` and all of `paths`.
Path CommonFolder(Path folder, const std::vector<Path>& paths);

struct CmakeResults {
  // As if it were the root. Empty if nothing was installed.
  Path stage;
  Path build_folder;
  // The programs and libraries.
  std::vector<Path> artifacts;
  // Its links then name the board's files, and must not lead the deploy to the host's.
  bool is_from_board = false;
};

// What the project installs. Unless that has one of its own programs, also what it has built, with
// the files that the build has put beside its programs. The roots get no origin.
absl::StatusOr<std::vector<Root>> ChooseCmakeResults(const CmakeResults& results, const Job& job);

// The files under `folder` for which `is_source` does not hold, but for objects and the like.
std::vector<Root> ListMadeFiles(const Path& folder,
                                const std::function<bool(const Path&)>& is_source);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_BUILD_RESULTS_H_
