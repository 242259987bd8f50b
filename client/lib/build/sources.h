#ifndef JDBG_CLIENT_LIB_BUILD_SOURCES_H_
#define JDBG_CLIENT_LIB_BUILD_SOURCES_H_

#include <string>
#include <vector>

#include "client/lib/deploy/file_set.h"
#include "client/lib/project/project.h"

namespace jdbg {

struct Sources {
  // Each file, link and folder by itself, with its place in the project and no origin.
  std::vector<Root> roots;
  // What a build or a test might miss, relative to the project's root.
  std::vector<std::string> left_out;
};

enum class SourceUse {
  // Objects and programs that this machine has compiled are left out.
  kBuild,
  kTests,
};

// The project's own files, and its `extra_files`. That leaves out build folders, what git ignores,
// and hidden folders that git does not track. A link out of the project gives what it leads to. For
// a lone file, it is the headers and CUDA files beside it.
absl::StatusOr<Sources> ListSources(const Project& project, SourceUse use);

// Says what is left out, and how to have it sent. Empty if nothing is. A long list goes into a file
// under the project's `.jdbg`.
std::string DescribeLeftOut(const Path& project_root, const std::vector<std::string>& left_out);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_SOURCES_H_
