#include "agent/files/tree_switch.h"

#include <unistd.h>

#include <set>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "agent/files/manifest_check.h"
#include "agent/files/tree_files.h"

namespace jdbg::agent {
namespace {

Path JournalOf(const DeployFolder& folder) { return folder.path() / "switching"; }

class Switch {
 public:
  Switch(const DeployFolder& folder, const Build& from, const Build& to)
      : folder_(folder), from_(from), to_(to) {}

  absl::Status Run() {
    RETURN_IF_ERROR(MakeFolders(folder_.tree()));
    RETURN_IF_ERROR(ReplaceLink(JournalOf(folder_), absl::StrCat(from_.id(), " ", to_.id())));
    for (auto item = from_.items().rbegin(); item != from_.items().rend(); ++item) {
      const BuildItem* const next = to_.Find(item->entry().path());
      if (next == nullptr || IsFolderItem(*next) != IsFolderItem(*item)) {
        RETURN_IF_ERROR(TakeOut(*item));
      }
    }
    for (const BuildItem& item : to_.items()) {
      if (!from_.Has(item)) RETURN_IF_ERROR(PutIn(item));
    }
    RETURN_IF_ERROR(folder_.SetMark(DeployFolder::kShown, to_.id()));
    return RemoveTree(JournalOf(folder_));
  }

 private:
  static bool IsFolderItem(const BuildItem& item) {
    return item.entry().kind() == v1::FileEntry::KIND_FOLDER;
  }

  static bool IsUntouched(const std::string& place, const BuildItem& item) {
    return HasDeployedContent(place, item) && (IsCode(item.entry()) || !IsInUseAsData(place));
  }

  // False if the way there leads through a link, which somebody may have put in place of a folder.
  bool IsRealFolder(absl::string_view path) {
    if (real_folders_.contains(path)) return true;
    if (!IsRealFolder(ParentOf(path))) return false;
    if (!S_ISDIR(Lstat(folder_.InTree(std::string(path))).st_mode)) return false;
    real_folders_.insert(path);
    return true;
  }

  absl::Status TakeOut(const BuildItem& item) {
    const std::string& path = item.entry().path();
    const std::string place = folder_.InTree(path);
    if (!IsRealFolder(ParentOf(path))) return absl::OkStatus();
    if (IsFolderItem(item)) {
      // This leaves a folder that still holds anything.
      if (rmdir(place.c_str()) == 0) real_folders_.erase(path);
    } else if (!IsUntouched(place, item)) {
      if (to_.Find(path) == nullptr && Lstat(place).st_mode != 0) {
        folder_.AddNote(place +
                        " is no longer deployed. It was changed on the board, so it is kept");
      }
    } else if (item.entry().kind() == v1::FileEntry::KIND_SYMLINK) {
      unlink(place.c_str());
    } else {
      return Store(item, /*stays=*/false);
    }
    return absl::OkStatus();
  }

  // If it `stays` too, a rename can replace it with no moment in which the path is missing.
  absl::Status Store(const BuildItem& item, bool stays) {
    const std::string place = folder_.InTree(item.entry().path());
    const std::string stored = folder_.OutsideTree(item);
    if (stores_.insert(item.build()).second)
      RETURN_IF_ERROR(MakeFolders(Path(stored).parent_path()));
    if (stays && (link(place.c_str(), stored.c_str()) == 0 || errno == EEXIST)) {
      return absl::OkStatus();
    }
    if (rename(place.c_str(), stored.c_str()) != 0) return ErrnoError("replace " + place);
    return absl::OkStatus();
  }

  absl::Status MakeRealFolder(absl::string_view path) {
    if (IsRealFolder(path)) return absl::OkStatus();
    RETURN_IF_ERROR(MakeRealFolder(ParentOf(path)));
    const std::string place = folder_.InTree(std::string(path));
    if (Lstat(place).st_mode != 0) RETURN_IF_ERROR(SetAside(folder_, place, std::string(path)));
    return MakeFolders(place);
  }

  // Afterwards the path holds nothing that a rename over it could lose.
  absl::Status MakeWay(const std::string& path) {
    RETURN_IF_ERROR(MakeRealFolder(ParentOf(path)));
    const std::string place = folder_.InTree(path);
    if (Lstat(place).st_mode == 0) return absl::OkStatus();
    const BuildItem* const old = from_.Find(path);
    if (old == nullptr || IsFolderItem(*old) || !IsUntouched(place, *old)) {
      return SetAside(folder_, place, path);
    }
    if (old->entry().kind() == v1::FileEntry::KIND_SYMLINK) return absl::OkStatus();
    return Store(*old, /*stays=*/true);
  }

  absl::Status PutIn(const BuildItem& item) {
    const v1::FileEntry& entry = item.entry();
    if (IsFolderItem(item)) return MakeRealFolder(entry.path());
    const std::string place = folder_.InTree(entry.path());
    std::string source = folder_.OutsideTree(item);
    if (entry.kind() == v1::FileEntry::KIND_SYMLINK) {
      if (ReadLink(place) == entry.link_target()) return absl::OkStatus();
      source = folder_.path() / "link";
      RETURN_IF_ERROR(ReplaceLink(source, entry.link_target()));
    }
    const struct stat facts = Lstat(source);
    // An earlier try has moved it.
    if (facts.st_mode == 0) return absl::OkStatus();
    // An earlier try has stored it, and has not replaced it.
    if (facts.st_nlink > 1 && facts.st_ino == Lstat(place).st_ino) return RemoveTree(source);
    RETURN_IF_ERROR(MakeWay(entry.path()));
    if (rename(source.c_str(), place.c_str()) != 0) return ErrnoError("replace " + place);
    return absl::OkStatus();
  }

  const DeployFolder& folder_;
  const Build& from_;
  const Build& to_;
  std::set<absl::string_view> real_folders_ = {""};
  std::set<uint64_t> stores_;
};

}  // namespace

absl::Status SwitchTree(const DeployFolder& folder, const Build& from, const Build& to) {
  absl::Status status = Switch(folder, from, to).Run();
  if (!status.ok()) status.Update(Switch(folder, to, from).Run());
  return status;
}

absl::Status ResumeSwitch(const DeployFolder& folder) {
  uint64_t from_id = 0;
  uint64_t to_id = 0;
  if (!(std::istringstream(ReadLink(JournalOf(folder))) >> from_id >> to_id))
    return absl::OkStatus();
  ASSIGN_OR_RETURN(const Build from, folder.ReadBuild(from_id));
  ASSIGN_OR_RETURN(const Build to, folder.ReadBuild(to_id));
  return SwitchTree(folder, from, to);
}

absl::StatusOr<Subprocess> StartSwitchGuard(const DeployFolder& folder) {
  return Subprocess::Start({.arguments = {"/proc/self/exe", "resume-switch", folder.path()},
                            .fds = {kNullFd, kNullFd, STDERR_FILENO},
                            .isolation = Isolation::kProcessGroup});
}

absl::Status RunSwitchGuard(const DeployFolder& folder) {
  ASSIGN_OR_RETURN(const Fd lock, folder.LockTree());
  return ResumeSwitch(folder);
}

}  // namespace jdbg::agent
