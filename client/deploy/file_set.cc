#include "client/deploy/file_set.h"

#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

using Entry = v1::FileEntry;

// The deepest folder that holds `folder` and all of `paths`.
Path CommonFolder(Path folder, const std::vector<Path>& paths) {
  for (const Path& path : paths) {
    while (*path.lexically_relative(folder).begin() == "..") folder = folder.parent_path();
  }
  return folder;
}

}  // namespace

absl::StatusOr<FileSet> FileSet::FromPaths(const std::vector<std::string>& paths) {
  FileSet files;
  for (const std::string& path : paths) {
    std::error_code error;
    const Path source = std::filesystem::canonical(path, error);
    if (error) {
      return WithNextStep(ErrnoError("send '" + path + "'", error.value()),
                          "Check the path. With none, `jdbg deploy` builds and sends the project.");
    }
    Path given = std::filesystem::absolute(path).lexically_normal();
    if (!given.has_filename()) given = given.parent_path();
    if (!given.has_filename()) return absl::InvalidArgumentError("cannot send the root folder");
    RETURN_IF_ERROR(files.AddTree(source, given.filename(), given.filename()));
  }
  RETURN_IF_ERROR(files.ComputeDigests());
  return files;
}

absl::StatusOr<FileSet> FileSet::FromBuild(const v1::BuildReport& build) {
  if (build.artifacts().empty()) {
    return absl::NotFoundError(
        "the project builds no executable and no shared library\nAdd one with add_executable(), "
        "or send files with `jdbg deploy PATH...`.");
  }
  std::vector<Path> sources;
  for (const std::string& artifact : build.artifacts()) {
    sources.push_back((Path(build.folder()) / artifact).lexically_normal());
  }
  // A project may put its output outside the build folder.
  const Path top = CommonFolder(build.folder(), sources);
  const std::string origin(kBuildOrigin);
  FileSet files;
  for (const Path& source : sources) {
    for (Path part = source.lexically_relative(top); !part.empty(); part = part.parent_path()) {
      RETURN_IF_ERROR(files.Add(top / part, part, origin));
    }
  }
  RETURN_IF_ERROR(files.ComputeDigests());
  return files;
}

absl::Status FileSet::AddTree(const Path& source, const Path& destination,
                              const std::string& origin) {
  RETURN_IF_ERROR(Add(source, destination, origin));
  if (items_[destination].entry.kind() != Entry::KIND_FOLDER) return absl::OkStatus();
  std::error_code error;
  for (const auto& child : std::filesystem::directory_iterator(source, error)) {
    RETURN_IF_ERROR(AddTree(child.path(), destination / child.path().filename(), origin));
  }
  return error ? ErrnoError("read " + source.string(), error.value()) : absl::OkStatus();
}

absl::Status FileSet::Add(const Path& source, const Path& destination, const std::string& origin) {
  if (const auto known = items_.find(destination); known != items_.end()) {
    if (known->second.source == source) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat(
        known->second.source.string(), " and ", source.string(), " would both become '",
        destination.string(), "'\nRename one, or send a folder that holds both."));
  }
  if (items_.size() >= kMaxDeployEntries) {
    return absl::OutOfRangeError(absl::StrCat("a deploy holds at most ", kMaxDeployEntries,
                                              " files and folders\nSend fewer, or an archive."));
  }
  struct stat info {};
  if (lstat(source.c_str(), &info) != 0) return ErrnoError("read " + source.string());
  Entry entry;
  entry.set_path(destination);
  entry.set_origin(origin);
  if (S_ISREG(info.st_mode)) {
    entry.set_kind(Entry::KIND_FILE);
    entry.set_mode(info.st_mode & ACCESSPERMS);
    entry.set_size(info.st_size);
  } else if (S_ISDIR(info.st_mode)) {
    entry.set_kind(Entry::KIND_FOLDER);
  } else if (S_ISLNK(info.st_mode)) {
    entry.set_kind(Entry::KIND_SYMLINK);
    entry.set_link_target(std::filesystem::read_symlink(source));
  } else {
    return absl::InvalidArgumentError(
        source.string() + " is a device, pipe or socket\nSend only files, folders and links.");
  }
  items_[destination] = {std::move(entry), source};
  return absl::OkStatus();
}

absl::Status FileSet::ComputeDigests() {
  for (auto& [path, item] : items_) {
    if (item.entry.kind() != Entry::KIND_FILE) continue;
    ASSIGN_OR_RETURN(*item.entry.mutable_sha256(), Sha256OfFile(item.source));
  }
  return absl::OkStatus();
}

}  // namespace jdbg
