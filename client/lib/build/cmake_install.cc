#include "client/lib/build/cmake_install.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "client/lib/build/profiles.h"

namespace jdbg {
namespace {

std::set<std::string> ReadManifest(const Path& file) {
  const std::vector<std::string> lines = SplitLines(ReadFile(file).value_or(""));
  return {lines.begin(), lines.end()};
}

// CMake takes times within a second of each other for the same. So a file that was copied soon
// after it was written may have changed again without CMake noticing.
bool MayBeStale(const Path& copy) {
  const struct stat facts = Lstat(copy);
  return facts.st_ctim.tv_sec - facts.st_mtim.tv_sec <= 2;
}

void RemoveWithEmptyFolders(const Path& stage, const Path& relative) {
  for (Path path = relative; !path.empty(); path = path.parent_path()) {
    std::error_code not_empty;
    std::filesystem::remove(stage / path, not_empty);
  }
}

}  // namespace

absl::Status StageInstall(const Path& build_folder, const Path& stage, const Job& job) {
  // CMake's own list is replaced even by an install that fails. Without ours, nothing is trusted.
  const Path list = stage.string() + ".txt";
  if (!IsFile(list)) RETURN_IF_ERROR(RemoveTree(stage));
  const std::set<std::string> before = ReadManifest(list);
  RETURN_IF_ERROR(RemoveTree(list));
  for (const std::string& path : before) {
    const Path copy = stage / Path(path).relative_path();
    if (MayBeStale(copy)) unlink(copy.c_str());
  }

  Environment environment = CurrentEnvironment();
  environment["DESTDIR"] = stage;
  environment.erase("CMAKE_INSTALL_MODE");
  ASSIGN_OR_RETURN(const CommandResult result,
                   job.CaptureTool({.arguments = {"cmake", "--install", build_folder, "--prefix",
                                                  absl::StrCat("/", kInstallFolder)},
                                    .environment = environment}));
  if (!result.exit.ok()) {
    return absl::FailedPreconditionError("CMake cannot install the project\n" + result.errors);
  }
  const Path manifest = build_folder / "install_manifest.txt";
  const std::set<std::string> now = ReadManifest(manifest);
  for (const std::string& path : before) {
    if (!now.contains(path)) RemoveWithEmptyFolders(stage, Path(path).relative_path());
  }
  return ReplaceFile(list, ReadFile(manifest).value_or(""));
}

}  // namespace jdbg
