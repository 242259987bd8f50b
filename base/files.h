#ifndef JDBG_BASE_FILES_H_
#define JDBG_BASE_FILES_H_

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/fd.h"

namespace jdbg {

using Path = std::filesystem::path;

absl::StatusOr<Fd> OpenFile(const Path& path, int flags, mode_t mode = 0666);
absl::StatusOr<std::string> ReadFile(const Path& path);
// Of a file that a user wrote, as SplitLines gives them. One that is not text is refused.
absl::StatusOr<std::vector<std::string>> ReadTextLines(const Path& path);

// `operation` is flock's; with LOCK_NB, a busy lock is Unavailable.
absl::StatusOr<Fd> LockFile(const Path& path, int operation, int open_flags = O_RDWR | O_CREAT);

// After a crash the file holds either its old or its new content.
absl::Status WriteFileAtomically(const Path& path, absl::string_view content, mode_t mode = 0600);
// Others see the old or the new content, but a power cut may leave neither. For what can be made
// again.
absl::Status ReplaceFile(const Path& path, absl::string_view content, mode_t mode = 0644);
absl::Status ReplaceLink(const Path& path, const Path& target);
// Empty if the path is no link.
std::string ReadLink(const Path& path);

// Makes the creation or removal of the folder's entries survive a power cut.
absl::Status SyncFolder(const Path& path);

// Like `mkdir -p`; `mode` applies to the folders that it creates.
absl::Status MakeFolders(const Path& path, mode_t mode = 0777);

// Like `rm -rf`.
absl::Status RemoveTree(const Path& path);

// The folder's entries in order of name. A folder that cannot be read has none.
std::vector<Path> ListFolder(const Path& folder);

// The files under a folder, outside hidden folders but for jdbg's own builds. It may be a home
// folder, so this gives up after some thousands.
std::vector<Path> SampleTree(const Path& folder);

// Of the path itself, even if it is a link. All zeros if there is none.
struct stat Lstat(const std::string& path);
int64_t ModifiedNanoseconds(const struct stat& facts);

// Whether it is relative, and has no empty, `.` or `..` part.
bool IsPlainRelativePath(absl::string_view path);

// These follow symbolic links, and are false for what cannot be examined.
bool IsFile(const Path& path);
bool IsFolder(const Path& path);
bool IsExecutableFile(const Path& path);

// Looks `name` up in a colon-separated list of folders, as a shell does.
std::optional<Path> FindExecutable(const std::string& name, absl::string_view search_path);

}  // namespace jdbg

#endif  // JDBG_BASE_FILES_H_
