#include "client/lib/ci/test_leftovers.h"

#include <set>

#include "absl/strings/str_split.h"
#include "client/lib/ci/test_files.h"

namespace jdbg::ci {
namespace {

constexpr const char* kBuiltList = "jdbg-built.txt";

std::string ListEntry(const Root& root) {
  return DescribeVersion(root.destination, Lstat(root.source));
}

}  // namespace

absl::Status RecordBuiltFiles(const Path& project_root, const Path& build_folder) {
  std::string list;
  for (const Root& root : ListBuiltFiles(project_root, build_folder))
    list += ListEntry(root) + '\0';
  return ReplaceFile(build_folder / kBuiltList, list);
}

absl::Status RemoveFilesMadeByTests(const Path& project_root) {
  for (const Path& folder : ListFolder(project_root / ".jdbg/build")) {
    const absl::StatusOr<std::string> list = ReadFile(folder / kBuiltList);
    if (!list.ok()) continue;
    std::set<std::string> missing = absl::StrSplit(*list, '\0', absl::SkipEmpty());
    for (const Root& root : ListBuiltFiles(project_root, folder)) {
      if (missing.erase(ListEntry(root)) > 0) continue;
      // With each folder that this leaves empty, unless the build made that.
      Path path = root.source;
      while (remove(path.c_str()) == 0) {
        path = path.parent_path();
        if (path == folder ||
            missing.erase(ListEntry({path, path.lexically_relative(project_root)})) > 0)
          break;
      }
    }
    // CMake then makes again what it made when it configured the project.
    std::error_code no_cache;
    if (!missing.empty())
      last_write_time(folder / "CMakeCache.txt", std::filesystem::file_time_type::clock::now(),
                      no_cache);
    RETURN_IF_ERROR(RemoveTree(folder / kBuiltList));
  }
  return absl::OkStatus();
}

}  // namespace jdbg::ci
