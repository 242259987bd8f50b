#ifndef JDBG_CLIENT_LIB_BUILD_CMAKE_FRESHNESS_H_
#define JDBG_CLIENT_LIB_BUILD_CMAKE_FRESHNESS_H_

// What CMake would take for up to date, and is not.

#include <string>

#include "client/lib/build/build_request.h"

namespace jdbg {

// Call before the build. `data_stamp` is SourceStamp's.
absl::Status RemoveStaleResults(const BuildRequest& request, const Path& folder,
                                const std::string& data_stamp);

// Call after it, even if it has failed. Puts back another build's files that it did not replace.
absl::Status RecordResults(const BuildRequest& request, const Path& folder);

// The programs and shared libraries, without those that another build wrote to their places.
absl::StatusOr<std::vector<Path>> ListOwnResults(const Path& folder);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_CMAKE_FRESHNESS_H_
