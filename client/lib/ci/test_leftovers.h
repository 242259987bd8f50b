#ifndef JDBG_CLIENT_LIB_CI_TEST_LEFTOVERS_H_
#define JDBG_CLIENT_LIB_CI_TEST_LEFTOVERS_H_

#include "base/files.h"

// Tests that run on this machine write into the build folder itself. A later suite must not pass on
// what they left there, or send it to a board.

namespace jdbg::ci {

// Before the tests run.
absl::Status RecordBuiltFiles(const Path& project_root, const Path& build_folder);

// Before the next build: removes what is new or changed since then, from all of the project's build
// folders.
absl::Status RemoveFilesMadeByTests(const Path& project_root);

}  // namespace jdbg::ci

#endif  // JDBG_CLIENT_LIB_CI_TEST_LEFTOVERS_H_
