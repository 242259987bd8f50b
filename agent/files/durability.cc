#include "agent/files/durability.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "base/desktop.h"
#include "base/digest.h"

namespace jdbg::agent {
namespace {

// It holds a build's id, a space and a boot's id.
constexpr const char* kUnsynced = "unsynced";

}  // namespace

absl::Status MarkUnsynced(const DeployFolder& folder) {
  const uint64_t synced = LastSyncedBuild(folder).value_or(folder.ReadMark(DeployFolder::kCurrent));
  return ReplaceLink(folder.path() / kUnsynced, absl::StrCat(synced, " ", BootId()));
}

std::optional<uint64_t> LastSyncedBuild(const DeployFolder& folder) {
  if (ReadLink(folder.path() / kUnsynced).empty()) return std::nullopt;
  return folder.ReadMark(kUnsynced);
}

absl::Status SyncDisk(const DeployFolder& folder) {
  // One call, where a call for each of thousands of files would take minutes.
  ASSIGN_OR_RETURN(const Fd disk, OpenFile(folder.path(), O_RDONLY));
  if (syncfs(disk.get()) != 0) return ErrnoError("write " + folder.path().string());
  return absl::OkStatus();
}

absl::Status MarkSynced(const DeployFolder& folder) {
  return RemoveTree(folder.path() / kUnsynced);
}

bool RemoveDamagedFiles(const DeployFolder& folder, const Build& build, const Build& synced) {
  bool is_any_missing = false;
  for (const BuildItem& item : build.items()) {
    if (item.entry().kind() != v1::FileEntry::KIND_FILE || synced.Has(item)) continue;
    const std::string file = folder.Locate(item);
    const struct stat facts = Lstat(file);
    // Any other time, even an earlier one, shows that a program has written to it.
    const bool is_damaged = S_ISREG(facts.st_mode) &&
                            ModifiedNanoseconds(facts) == item.modified_nanoseconds() &&
                            DigestOfFile(file).value_or("") != item.entry().digest();
    if (is_damaged) unlink(file.c_str());
    if (is_damaged || facts.st_mode == 0) is_any_missing = true;
  }
  return is_any_missing;
}

absl::Status RecoverFromPowerCut(const DeployFolder& folder) {
  const std::string mark = ReadLink(folder.path() / kUnsynced);
  if (mark.empty() || mark.ends_with(" " + BootId())) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Build synced, folder.ReadMarkedBuild(kUnsynced));
  ASSIGN_OR_RETURN(const Build current, folder.ReadMarkedBuild(DeployFolder::kCurrent));
  ASSIGN_OR_RETURN(const Build shown, folder.ReadMarkedBuild(DeployFolder::kShown));
  if (shown.id() != current.id()) RemoveDamagedFiles(folder, shown, synced);
  if (RemoveDamagedFiles(folder, current, synced)) {
    folder.AddNote(
        "the board lost power before the last deploy was on its disk, so the build "
        "before it was restored");
    RETURN_IF_ERROR(folder.SetMark(DeployFolder::kCurrent, synced.id()));
  }
  return MarkSynced(folder);
}

}  // namespace jdbg::agent
