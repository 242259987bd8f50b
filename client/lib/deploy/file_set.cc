#include "client/lib/deploy/file_set.h"

#include <dirent.h>
#include <re2/re2.h>

#include <memory>
#include <set>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/digest.h"
#include "client/lib/deploy/digest_cache.h"
#include "proto/protocol.h"

namespace jdbg {

absl::StatusOr<std::vector<Root>> RootsOfPaths(const std::vector<std::string>& paths) {
  std::vector<Root> roots;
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
    roots.push_back({source, given.filename(), given.filename()});
  }
  return roots;
}

absl::StatusOr<FileSet> FileSet::List(const std::vector<Root>& roots) {
  FileSet files;
  files.roots_ = roots;
  struct stat folder {};
  folder.st_mode = S_IFDIR;
  for (const Root& root : roots) {
    for (Path above = root.destination.parent_path(); !above.empty(); above = above.parent_path()) {
      RETURN_IF_ERROR(files.Add(root.source, folder, above, root.origin));
    }
    RETURN_IF_ERROR(root.is_shallow ? files.Add(root.source, folder, root.destination, root.origin)
                                    : files.AddTree(root.source, root.destination, root.origin));
  }
  return files;
}

absl::StatusOr<FileSet> FileSet::Read(const std::vector<Root>& roots, const Path& cache_folder,
                                      const Job& job) {
  // A project's roots come and go, so only the first names the cache.
  const std::string name = DigestOf(roots.empty() ? "" : roots.front().source.string());
  DigestCache cache(cache_folder / absl::BytesToHexString(name));
  ASSIGN_OR_RETURN(FileSet files, List(roots));
  for (auto& [path, item] : files.items_) {
    if (item.entry.kind() != v1::FileEntry::KIND_FILE) continue;
    RETURN_IF_ERROR(job.CheckCancelled());
    RETURN_IF_ERROR(cache.Fill(item.source, item.facts, item.entry));
  }
  cache.Save();
  files.is_familiar_ = !cache.has_missed();
  return files;
}

std::vector<std::string> FileSet::origins() const {
  std::set<std::string> origins;
  for (const Root& root : roots_) origins.insert(root.origin);
  return {origins.begin(), origins.end()};
}

std::string FileSet::Stamp(const std::string& origin) const {
  Digest digest;
  for (const auto& [path, item] : items_) {
    if (item.entry.origin() == origin) digest.Add(DescribeVersion(path, item.facts));
  }
  return digest.Finish();
}

std::string DescribeVersion(const std::string& path, const struct stat& facts) {
  if (S_ISDIR(facts.st_mode)) return path + "/\n";
  return absl::StrCat(path, " ", facts.st_size, " ", ModifiedNanoseconds(facts), " ", facts.st_mode,
                      "\n");
}

absl::Status FileSet::Substitute(const std::string& path, const Path& source) {
  Item& item = items_.at(path);
  item.source = source;
  item.entry.set_size(Lstat(source).st_size);
  ASSIGN_OR_RETURN(*item.entry.mutable_digest(), DigestOfFile(source));
  return absl::OkStatus();
}

// With plain strings and readdir, since std::filesystem would double the time of an idle deploy.
absl::Status FileSet::AddTree(const std::string& source, const std::string& destination,
                              const std::string& origin) {
  struct stat facts {};
  if (lstat(source.c_str(), &facts) != 0) return ErrnoError("read " + source);
  RETURN_IF_ERROR(Add(source, facts, destination, origin));
  if (!S_ISDIR(facts.st_mode)) return absl::OkStatus();
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(source.c_str()), closedir);
  if (folder == nullptr) {
    return WithNextStep(ErrnoError("read " + source), "Fix its permissions, or leave it out.");
  }
  while (const dirent* const child = readdir(folder.get())) {
    const absl::string_view name = child->d_name;
    // jdbg's own build folder stays here, and the board's Python makes a cache of its own.
    if (name == "." || name == ".." || name == ".jdbg" || name == "__pycache__") continue;
    RETURN_IF_ERROR(
        AddTree(absl::StrCat(source, "/", name), absl::StrCat(destination, "/", name), origin));
  }
  return absl::OkStatus();
}

absl::Status FileSet::Add(const std::string& source, const struct stat& facts,
                          const std::string& destination, const std::string& origin) {
  const auto [place, is_new] = items_.try_emplace(destination);
  Item& item = place->second;
  if (!is_new) {
    if (S_ISDIR(facts.st_mode) ? S_ISDIR(item.facts.st_mode) : item.source == source) {
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError(
        absl::StrCat(item.source, " and ", source, " would both become '", destination,
                     "'\nRename one, or send a folder that holds both."));
  }
  if (items_.size() > kMaxDeployEntries) {
    return absl::OutOfRangeError(absl::StrCat("a deploy holds at most ", kMaxDeployEntries,
                                              " files and folders\nSend fewer, or an archive."));
  }
  item.original = item.source = source;
  item.facts = facts;
  v1::FileEntry& entry = item.entry;
  entry.set_path(destination);
  entry.set_origin(origin);
  if (S_ISREG(facts.st_mode)) {
    entry.set_kind(v1::FileEntry::KIND_FILE);
    entry.set_mode(facts.st_mode & ACCESSPERMS);
    entry.set_size(facts.st_size);
  } else if (S_ISDIR(facts.st_mode)) {
    entry.set_kind(v1::FileEntry::KIND_FOLDER);
  } else if (S_ISLNK(facts.st_mode)) {
    entry.set_kind(v1::FileEntry::KIND_SYMLINK);
    entry.set_link_target(std::filesystem::read_symlink(source));
  } else {
    return absl::InvalidArgumentError(
        source + " is a device, pipe or socket\nSend only files, folders and links.");
  }
  return absl::OkStatus();
}

}  // namespace jdbg
