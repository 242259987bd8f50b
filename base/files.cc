#include "base/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/text.h"

namespace jdbg {
namespace {

absl::Status WriteAndRename(const Path& path, absl::string_view content, mode_t mode,
                            bool is_durable) {
  std::string draft = path.string() + ".XXXXXX";
  const Fd file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file.valid()) return ErrnoError("write " + path.string());
  if (WriteAll(file.get(), content) && fchmod(file.get(), mode) == 0 &&
      (!is_durable || fsync(file.get()) == 0) && rename(draft.c_str(), path.c_str()) == 0) {
    return absl::OkStatus();
  }
  absl::Status error = ErrnoError("write " + path.string());
  unlink(draft.c_str());
  return error;
}

}  // namespace

absl::StatusOr<Fd> OpenFile(const Path& path, int flags, mode_t mode) {
  Fd file(open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode));
  if (!file.valid()) return ErrnoError("open " + path.string());
  return file;
}

absl::StatusOr<Fd> LockFile(const Path& path, int operation, int open_flags) {
  ASSIGN_OR_RETURN(Fd file, OpenFile(path, open_flags));
  if (TEMP_FAILURE_RETRY(flock(file.get(), operation)) != 0) {
    return ErrnoError("lock " + path.string());
  }
  return file;
}

absl::StatusOr<std::string> ReadFile(const Path& path) {
  ASSIGN_OR_RETURN(Fd file, OpenFile(path, O_RDONLY));
  absl::StatusOr<std::string> content = ReadUpTo(file.get(), SIZE_MAX);
  if (!content.ok()) return WithContext(content.status(), path.string());
  return content;
}

absl::StatusOr<std::vector<std::string>> ReadTextLines(const Path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  if (absl::StrContains(text, '\0')) {
    return absl::InvalidArgumentError(path.string() + " is binary or UTF-16\nSave it as UTF-8.");
  }
  return SplitLines(text);
}

absl::Status WriteFileAtomically(const Path& path, absl::string_view content, mode_t mode) {
  RETURN_IF_ERROR(WriteAndRename(path, content, mode, /*is_durable=*/true));
  return SyncFolder(path.parent_path() / ".");
}

absl::Status ReplaceFile(const Path& path, absl::string_view content, mode_t mode) {
  return WriteAndRename(path, content, mode, /*is_durable=*/false);
}

absl::Status ReplaceLink(const Path& path, const Path& target) {
  const std::string draft = path.string() + ".jdbg-link";
  unlink(draft.c_str());
  if (symlink(target.c_str(), draft.c_str()) == 0 && rename(draft.c_str(), path.c_str()) == 0) {
    return absl::OkStatus();
  }
  absl::Status error = ErrnoError("make the link " + path.string());
  unlink(draft.c_str());
  return error;
}

std::string ReadLink(const Path& path) {
  std::error_code no_link;
  return std::filesystem::read_symlink(path, no_link);
}

absl::Status SyncFolder(const Path& path) {
  ASSIGN_OR_RETURN(const Fd folder, OpenFile(path, O_RDONLY));
  if (fsync(folder.get()) != 0) return ErrnoError("write " + path.string());
  return absl::OkStatus();
}

absl::Status MakeFolders(const Path& path, mode_t mode) {
  if (path.empty() || IsFolder(path)) return absl::OkStatus();
  RETURN_IF_ERROR(MakeFolders(path.parent_path(), mode));
  if (mkdir(path.c_str(), mode) == 0) return absl::OkStatus();
  const int error = errno;
  // Another process may have just made it.
  return IsFolder(path) ? absl::OkStatus() : ErrnoError("create " + path.string(), error);
}

absl::Status RemoveTree(const Path& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  return error ? ErrnoError("remove " + path.string(), error.value()) : absl::OkStatus();
}

std::vector<Path> ListFolder(const Path& folder) {
  std::vector<Path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator it(folder, error); it != end(it); it.increment(error)) {
    entries.push_back(it->path());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::vector<Path> SampleTree(const Path& folder) {
  constexpr size_t kMaxEntries = 20'000;
  std::vector<Path> files;
  // Breadth first, so that one deep folder cannot use the limit up.
  std::vector<Path> folders = {folder};
  for (size_t next = 0; next < folders.size() && folders.size() + files.size() < kMaxEntries;
       ++next) {
    std::error_code error;
    for (std::filesystem::directory_iterator it(folders[next], error); it != end(it);
         it.increment(error)) {
      const std::string name = it->path().filename();
      if (!it->is_directory(error)) {
        files.push_back(it->path());
      } else if (!it->is_symlink(error) && (name.front() != '.' || name == ".jdbg")) {
        folders.push_back(it->path());
      }
    }
  }
  return files;
}

struct stat Lstat(const std::string& path) {
  struct stat facts {};
  lstat(path.c_str(), &facts);
  return facts;
}

int64_t ModifiedNanoseconds(const struct stat& facts) {
  return absl::ToUnixNanos(absl::TimeFromTimespec(facts.st_mtim));
}

bool IsPlainRelativePath(absl::string_view path) {
  for (absl::string_view part : absl::StrSplit(path, '/')) {
    if (part.empty() || part == "." || part == "..") return false;
  }
  return !absl::StrContains(path, '\0');
}

bool IsFile(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

bool IsFolder(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

bool IsExecutableFile(const Path& path) { return IsFile(path) && access(path.c_str(), X_OK) == 0; }

std::optional<Path> FindExecutable(const std::string& name, absl::string_view search_path) {
  if (absl::StrContains(name, '/')) {
    return IsExecutableFile(name) ? std::optional<Path>(name) : std::nullopt;
  }
  for (absl::string_view folder : absl::StrSplit(search_path, ':', absl::SkipEmpty())) {
    Path candidate = Path(std::string(folder)) / name;
    if (IsExecutableFile(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace jdbg
