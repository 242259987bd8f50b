#include "agent/files/migration.h"

#include <unistd.h>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "agent/files/durability.h"
#include "agent/files/folder_users.h"
#include "agent/files/tree_files.h"
#include "base/desktop.h"

namespace jdbg::agent {
namespace {

Path VersionsOf(const DeployFolder& folder) { return folder.path() / "versions"; }

// Zero for a path that is no version.
uint64_t VersionNumber(const Path& version) {
  uint64_t number = 0;
  return absl::SimpleAtoi(version.filename().native(), &number) ? number : 0;
}

Build ReadVersion(const Path& version) {
  return Build::Read(version.string() + ".record", VersionNumber(version)).value_or(Build());
}

// If somebody has removed the link, what programs made is still in the last whole version.
absl::Status RestoreTreeLink(const DeployFolder& folder) {
  if (Lstat(folder.tree()).st_mode != 0) return absl::OkStatus();
  uint64_t last = 0;
  for (const Path& version : ListFolder(VersionsOf(folder))) {
    if (IsFile(version.string() + ".record")) last = std::max(last, VersionNumber(version));
  }
  return last == 0 ? absl::OkStatus() : ReplaceLink(folder.tree(), absl::StrCat("versions/", last));
}

}  // namespace

absl::Status MigrateFormat1(const DeployFolder& folder) {
  if (!IsFolder(VersionsOf(folder))) return absl::OkStatus();
  RETURN_IF_ERROR(RestoreTreeLink(folder));
  const uint64_t number = VersionNumber(ReadLink(folder.tree()));
  if (number == 0 || !ReadLink(folder.path() / DeployFolder::kCurrent).empty()) {
    return absl::OkStatus();
  }
  const std::string version = VersionsOf(folder) / std::to_string(number);
  const absl::StatusOr<Build> old = Build::Read(version + ".record", number);
  if (!absl::IsNotFound(old.status())) RETURN_IF_ERROR(old.status());
  v1::DeployRecord record = old.value_or(Build()).record();
  for (BuildItem& item : *record.mutable_items()) item.set_build(number);
  const Build build(std::move(record), number);

  const std::string boot = ReadLink(version + ".unsynced");
  if (!boot.empty() && !boot.starts_with(BootId())) RemoveDamagedFiles(folder, build, Build());
  // An agent of release 0.1 refuses the new format number, and so leaves this deploy alone.
  RETURN_IF_ERROR(build.Save(version + ".record"));
  RETURN_IF_ERROR(MakeFolders(folder.records()));
  RETURN_IF_ERROR(build.Save(folder.RecordOf(number)));
  RETURN_IF_ERROR(folder.SetMark(DeployFolder::kShown, number));
  return folder.SetMark(DeployFolder::kCurrent, number);
}

void CleanUpFormat1(const DeployFolder& folder) {
  for (const Path& entry : ListFolder(VersionsOf(folder))) {
    if (entry.extension() == ".incoming") RemoveTree(entry).IgnoreError();
  }
  for (const Path& version : ListFormat1Leftovers(folder)) {
    const Build build = ReadVersion(version);
    const std::string record = version.string() + ".record";
    if (build.id() == 0 && !IsFolder(folder.tree())) continue;
    if (!FindProcessUsing(folder, build).empty()) return;
    WalkTree(version, [&](const std::string& path, const struct stat& facts) {
      const struct stat twin = Lstat(folder.InTree(path));
      const bool is_in_tree =
          S_ISDIR(facts.st_mode) ? S_ISDIR(twin.st_mode) : facts.st_ino == twin.st_ino;
      if (is_in_tree || IsDeployedAt(version, path, build)) {
        std::ignore = remove((version / path).c_str());
      }
    });
    if (rmdir(version.c_str()) != 0 && IsFile(record)) {
      folder.AddNote("files that programs made in an earlier version are kept in " +
                     version.string());
    }
    unlink(record.c_str());
  }
}

std::vector<Path> ListFormat1Leftovers(const DeployFolder& folder) {
  std::vector<Path> versions = ListFolder(VersionsOf(folder));
  const uint64_t in_use = VersionNumber(ReadLink(folder.tree()));
  std::erase_if(versions, [&](const Path& version) {
    return VersionNumber(version) == 0 || VersionNumber(version) == in_use;
  });
  return versions;
}

}  // namespace jdbg::agent
