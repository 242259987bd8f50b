#ifndef JDBG_CLIENT_LIB_CI_CTEST_LIST_H_
#define JDBG_CLIENT_LIB_CI_CTEST_LIST_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/lib/ci/alias_path.h"
#include "client/lib/ci/suite_folder.h"

namespace jdbg::ci {

struct ListedTest {
  // With no command if CTest found no such program.
  suite::Test test;
  // The properties that CTest itself acts on, each a list. DEPENDS has numbers of tests.
  std::map<std::string, std::vector<std::string>> properties;
};

// GoogleTest's discovery gives a program 5 s, which a board may need just to load CUDA's libraries.
absl::Status GiveDiscoveryTime(const Path& build_folder);

// Has CTest list a build's tests, which runs GoogleTest's discovery. `selection` has its options,
// such as -R. A test without a TIMEOUT gets `timeout_seconds`, or else the project's.
absl::StatusOr<std::vector<ListedTest>> ListTests(const Path& build_folder,
                                                  const std::vector<std::string>& selection,
                                                  std::optional<double> timeout_seconds,
                                                  const SuiteFolder& suite, const AliasPath& alias,
                                                  const Job& job);

}  // namespace jdbg::ci

#endif  // JDBG_CLIENT_LIB_CI_CTEST_LIST_H_
