#include "agent/files/deploy_removal.h"

#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "agent/files/durability.h"
#include "agent/files/folder_users.h"
#include "agent/files/migration.h"
#include "agent/files/tree_files.h"
#include "agent/files/tree_switch.h"

namespace jdbg::agent {
namespace {

// Of one name. A job may deploy in one step and run in a later one, so the latest two always stay.
constexpr size_t kMinJobDeploys = 2;
constexpr size_t kMaxJobDeploys = 8;
constexpr uint64_t kJobDeploysShareOfDisk = 10;

uint64_t DeployedBytes(const Build& build) {
  uint64_t bytes = 0;
  for (const BuildItem& item : build.items()) bytes += item.entry().size();
  return bytes;
}

// Outside the tree.
std::vector<Path> FoldersWithData(const DeployFolder& folder) {
  std::vector<Path> folders = ListFormat1Leftovers(folder);
  std::ranges::copy(ListFolder(folder.runs()), std::back_inserter(folders));
  if (IsFolder(folder.path() / "builds")) folders.push_back(folder.path() / "builds");
  return folders;
}

v1::DeploySummary Summarize(Deploy& deploy) {
  const DeployFolder& folder = deploy.folder();
  v1::DeploySummary summary;
  summary.set_name(folder.name());
  summary.set_folder(folder.tree());
  if (const auto owner = folder.ReadOwner()) *summary.mutable_owner() = owner->checkout();
  Build shown;
  deploy
      .WithTreeLocked([&] {
        summary.set_is_in_use(deploy.IsPinned());
        ASSIGN_OR_RETURN(shown, folder.ReadMarkedBuild(DeployFolder::kShown));
        return absl::OkStatus();
      })
      .IgnoreError();
  if (!FindProcessUsing(folder, shown).empty()) summary.set_is_in_use(true);
  summary.set_deployed_bytes(DeployedBytes(shown));
  summary.set_last_used(
      std::max(Lstat(folder.path() / DeployFolder::kUsed).st_mtime, Lstat(folder.tree()).st_mtime));
  std::vector<Path> roots = FoldersWithData(folder);
  for (const Path& root : roots) summary.add_other_folders(root);
  roots.emplace_back(folder.tree());
  for (const Path& root : roots) {
    WalkTree(root, [&](const std::string& path, const struct stat& facts) {
      if (S_ISDIR(facts.st_mode) || IsDeployedAt(root, path, shown)) return;
      summary.set_other_files(summary.other_files() + 1);
      summary.set_other_bytes(summary.other_bytes() + facts.st_size);
    });
  }
  return summary;
}

absl::Status InUse(const DeployFolder& folder, const std::string& user) {
  return absl::FailedPreconditionError(absl::StrCat("the deploy ", folder.name(), " is in use by ",
                                                    user, "\nWait until that has ended."));
}

absl::Status EmptyTree(Deploy& deploy) {
  const DeployFolder& folder = deploy.folder();
  if (deploy.IsPinned()) return InUse(folder, "a session");
  ASSIGN_OR_RETURN(const Build shown, folder.ReadMarkedBuild(DeployFolder::kShown));
  if (const std::string user = FindProcessUsing(folder, shown); !user.empty()) {
    return InUse(folder, user);
  }
  deploy.CancelReservations();
  RETURN_IF_ERROR(folder.SetMark(DeployFolder::kCurrent, 0));
  RETURN_IF_ERROR(MarkSynced(folder));
  RETURN_IF_ERROR(RemoveTree(folder.incoming()));
  return SwitchTree(folder, shown, Build());
}

// Unlike RemoveTree, it leaves a disk that is mounted there alone.
absl::Status RemoveData(const Path& root) {
  absl::Status status;
  WalkTree(root, [&](const std::string& path, const struct stat& /*facts*/) {
    const std::string place = root / path;
    if (remove(place.c_str()) != 0) status.Update(ErrnoError("remove " + place));
  });
  return WithNextStep(status, "Remove it on the board, with sudo.");
}

}  // namespace

v1::ListDeploysResponse ListDeploys(DeployStore& store) {
  v1::ListDeploysResponse response;
  for (Deploy* const deploy : store.List()) *response.add_deploys() = Summarize(*deploy);
  return response;
}

absl::StatusOr<v1::RemoveDeployResponse> RemoveDeploy(Deploy& deploy, bool with_data) {
  const DeployFolder& folder = deploy.folder();
  const absl::StatusOr<Fd> lock = folder.LockTransfer(LOCK_NB);
  if (absl::IsUnavailable(lock.status())) return InUse(folder, "a transfer");
  RETURN_IF_ERROR(lock.status());
  RETURN_IF_ERROR(deploy.WithTreeLocked([&] { return EmptyTree(deploy); }));
  deploy.CleanUp();

  v1::RemoveDeployResponse response;
  RETURN_IF_ERROR(deploy.WithTreeLocked([&] {
    folder.TakeNotes();
    std::vector<Path> roots = FoldersWithData(folder);
    roots.insert(roots.end(), {folder.tree(), folder.files()});
    for (const Path& root : roots) {
      if (with_data || folder.IsScratch()) RETURN_IF_ERROR(RemoveData(root));
      std::error_code unreadable;
      if (IsFolder(root) && !std::filesystem::is_empty(root, unreadable))
        response.set_has_data_left(true);
    }
    return response.has_data_left() ? absl::OkStatus() : RemoveTree(folder.path());
  }));
  return response;
}

void RemoveOldJobDeploys(DeployStore& store, Deploy& used) {
  const v1::DeployOwner own = used.folder().ReadOwner().value_or(v1::DeployOwner());
  // The latest first.
  std::multimap<uint64_t, Deploy*, std::greater<>> jobs;
  for (Deploy* const deploy :
       own.checkout().is_temporary() ? store.List() : std::vector<Deploy*>()) {
    const DeployFolder& folder = deploy->folder();
    const v1::DeployOwner owner = folder.ReadOwner().value_or(v1::DeployOwner());
    // A service may start from the folder with the plain name, at any time.
    const bool has_plain_name = owner.name() == folder.name() && !folder.IsScratch();
    if (deploy != &used && owner.checkout().is_temporary() && owner.name() == own.name() &&
        !has_plain_name && folder.ReadMark(DeployFolder::kCurrent) != 0) {
      jobs.emplace(folder.ReadMark(DeployFolder::kUsed), deploy);
    }
  }
  used.folder()
      .SetMark(DeployFolder::kUsed, jobs.empty() ? 1 : jobs.begin()->first + 1)
      .IgnoreError();

  std::error_code unknown;
  const uint64_t room =
      std::filesystem::space(store.root(), unknown).capacity / kJobDeploysShareOfDisk;
  uint64_t bytes = 0;
  size_t count = 1;
  for (const auto& [order, deploy] : jobs) {
    bytes +=
        DeployedBytes(deploy->folder().ReadMarkedBuild(DeployFolder::kCurrent).value_or(Build()));
    if (++count > kMaxJobDeploys || (count > kMinJobDeploys && bytes > room)) {
      RemoveDeploy(*deploy, /*with_data=*/false).IgnoreError();
    }
  }
}

}  // namespace jdbg::agent
