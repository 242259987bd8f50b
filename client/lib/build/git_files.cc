#include "client/lib/build/git_files.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/subprocess.h"
#include "base/temp_folder.h"
#include "client/lib/deploy/checkout.h"

namespace jdbg {
namespace {

// Naming the repository lets git read one that another user owns, as is usual in a container.
absl::StatusOr<std::set<std::string>> ListFiles(const Path& folder, const Path& git_folder,
                                                const Path& top,
                                                const std::vector<std::string>& options) {
  Command git{.arguments = {"git", "--git-dir", git_folder, "--work-tree", top, "-c",
                            "core.fsmonitor=false", "ls-files", "-z"},
              .environment = CurrentEnvironment(),
              .folder = folder};
  // A git hook that runs jdbg has set this for its own repository.
  git.environment->erase("GIT_INDEX_FILE");
  git.arguments.insert(git.arguments.end(), options.begin(), options.end());
  ASSIGN_OR_RETURN(const CommandResult result, RunAndCapture(git));
  if (!result.exit.ok())
    return absl::FailedPreconditionError(absl::StripAsciiWhitespace(result.errors));
  std::set<std::string> paths;
  for (const absl::string_view path : absl::StrSplit(result.output, '\0', absl::SkipEmpty())) {
    paths.emplace(absl::StripSuffix(path, "/"));
  }
  return paths;
}

}  // namespace

absl::StatusOr<std::set<std::string>> ListIgnoredByGit(const Path& folder) {
  const std::vector<std::string> options = {"--others", "--ignored", "--exclude-standard",
                                            "--directory"};
  if (const Path top = FindGitRoot(folder); !top.empty()) {
    absl::StatusOr<std::set<std::string>> ignored = ListFiles(folder, top / ".git", top, options);
    // Else the folder is no part of that repository, or the repository is not on this machine.
    if (ignored.ok() && !ignored->contains(".")) return ignored;
  }
  ASSIGN_OR_RETURN(const TempFolder empty,
                   TempFolder::Create(std::filesystem::temp_directory_path()));
  for (const char* part : {"objects", "refs"}) RETURN_IF_ERROR(MakeFolders(empty.path() / part));
  RETURN_IF_ERROR(ReplaceFile(empty.path() / "HEAD", "ref: refs/heads/main\n"));
  absl::StatusOr<std::set<std::string>> ignored = ListFiles(folder, empty.path(), folder, options);
  if (ignored.ok()) return ignored;
  return WithContext(ignored.status(), "cannot tell which files git ignores in " + folder.string());
}

bool HasFilesTrackedByGit(const Path& folder) {
  const Path top = FindGitRoot(folder);
  return !top.empty() && !ListFiles(folder, top / ".git", top, {"--cached"})
                              .value_or(std::set<std::string>())
                              .empty();
}

}  // namespace jdbg
