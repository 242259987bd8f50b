#include "agent/files/tree_files.h"

#include <fcntl.h>
#include <re2/re2.h>

#include <csignal>

#include "absl/strings/str_cat.h"
#include "agent/files/manifest_check.h"
#include "base/digest.h"
#include "proto/manifest.h"

namespace jdbg::agent {

bool IsCode(const v1::FileEntry& entry) {
  static const LazyRE2 kScript = {R"(\.(py|pyc|sh|bash|lua|js|pl|rb|ptx|cubin|fatbin)$)",
                                  RE2::Latin1};
  return entry.kind() != v1::FileEntry::KIND_FOLDER &&
         (IsProgram(entry) || HasLibraryName(entry.path()) ||
          RE2::PartialMatch(entry.path(), *kScript));
}

bool LooksUnchanged(const std::string& place, const BuildItem& item) {
  return IsUnchanged(place, item.entry(), item.modified_nanoseconds());
}

bool HasDeployedContent(const std::string& place, const BuildItem& item) {
  if (LooksUnchanged(place, item)) return true;
  const struct stat facts = Lstat(place);
  return item.entry().kind() == v1::FileEntry::KIND_FILE && S_ISREG(facts.st_mode) &&
         static_cast<uint64_t>(facts.st_size) == item.entry().size() &&
         DigestOfFile(place).value_or("") == item.entry().digest();
}

bool IsOpenForWriting(const std::string& file) {
  const Fd opened = OpenFile(file, O_RDONLY | O_NONBLOCK | O_NOFOLLOW).value_or(Fd());
  // The kernel refuses a read lease while there is a writer. One that comes during our lease raises
  // a signal, and this one is ignored by default.
  fcntl(opened.get(), F_SETSIG, SIGURG);
  return fcntl(opened.get(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

bool IsInUseAsData(const std::string& file) {
  return Lstat(file + "-journal").st_size > 0 || Lstat(file + "-wal").st_size > 0 ||
         IsOpenForWriting(file);
}

absl::Status SetAside(const DeployFolder& folder, const std::string& place,
                      const std::string& path) {
  const bool has_folder = IsFolder(folder.InTree(std::string(ParentOf(path))));
  constexpr size_t kMaxStemBytes = 220;
  const std::string stem = (has_folder ? Path(path).parent_path() : Path()) /
                           Path(path).filename().native().substr(0, kMaxStemBytes);
  std::string kept;
  for (int number = 1; kept.empty() || Lstat(folder.InTree(kept)).st_mode != 0; ++number) {
    kept = absl::StrCat(stem, ".board-", number);
  }
  // The journals first, so that a kill in between cannot leave them beside the successor.
  for (const char* journal : {"-wal", "-shm", "-journal"})
    rename((place + journal).c_str(), (folder.InTree(kept) + journal).c_str());
  if (rename(place.c_str(), folder.InTree(kept).c_str()) != 0) return ErrnoError("rename " + place);
  folder.AddNote(absl::StrCat(path,
                              " was changed on the board and has been replaced. The board's "
                              "version is kept as ",
                              folder.InTree(kept)));
  return absl::OkStatus();
}

void WalkTree(const std::string& root, const PathVisitor& visit, const std::string& path) {
  const std::string folder = absl::StrCat(root, "/", path);
  const dev_t device = Lstat(folder + "/.").st_dev;
  for (const Path& entry : ListFolder(folder)) {
    const std::string inner =
        absl::StrCat(path, path.empty() ? "" : "/", entry.filename().native());
    const struct stat facts = Lstat(entry);
    if (S_ISDIR(facts.st_mode) && facts.st_dev == device) WalkTree(root, visit, inner);
    visit(inner, facts);
  }
}

bool IsDeployedAt(const std::string& root, const std::string& path, const Build& build) {
  const BuildItem* const item = build.Find(path);
  return item != nullptr && HasDeployedContent(absl::StrCat(root, "/", path), *item);
}

}  // namespace jdbg::agent
