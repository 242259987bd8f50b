#include "agent/files/durability.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/desktop.h"
#include "base/digest.h"

namespace jdbg::agent {
namespace {

// A link to the boot's id, as a link has no content that a power cut could lose.
Path MarkOf(const DeployFolder& folder, uint64_t number) {
  return folder.TreeOf(number).string() + ".unsynced";
}

std::string BootId() { return ReadFile(kBootIdFile).value_or("unknown"); }

// Returns whether there was any. Those shared with the earlier tree are safe, and a file with a
// later time is a program's doing.
bool RemoveDamagedFiles(const TreeVersion& version, const Path& earlier) {
  bool has_damage = false;
  for (const TreeVersion::Item& item : version.items()) {
    const std::string file = version.At(item.entry().path());
    const struct stat facts = Examine(file);
    if (facts.st_mode == 0) has_damage = true;
    if (facts.st_ino == Examine(earlier / item.entry().path()).st_ino) continue;
    if (S_ISREG(facts.st_mode) && ModifiedNanoseconds(facts) <= item.modified_nanoseconds() &&
        DigestOfFile(file).value_or("") != item.entry().digest()) {
      unlink(file.c_str());
      has_damage = true;
    }
  }
  return has_damage;
}

// The earlier tree gets the next number, so that the damaged one is retired like any other, and
// what programs made in it is saved.
absl::Status RollBack(const DeployFolder& folder, uint64_t damaged) {
  const Path earlier = folder.TreeOf(damaged - 1);
  const Path next = folder.TreeOf(damaged + 1);
  // Either may be missing: there was no earlier version, or this was begun before.
  rename(earlier.c_str(), next.c_str());
  rename(TreeVersion::RecordOf(earlier).c_str(), TreeVersion::RecordOf(next).c_str());
  RETURN_IF_ERROR(MakeFolders(next));
  return folder.MakeCurrent(damaged + 1);
}

}  // namespace

absl::Status MarkUnsynced(const DeployFolder& folder, uint64_t number) {
  return ReplaceLink(MarkOf(folder, number), BootId());
}

absl::Status Settle(const DeployFolder& folder) {
  const uint64_t number = folder.CurrentNumber();
  const Path mark = MarkOf(folder, number);
  std::error_code no_mark;
  const std::string boot = std::filesystem::read_symlink(mark, no_mark);
  if (no_mark) return absl::OkStatus();
  if (boot != BootId()) {
    ASSIGN_OR_RETURN(const TreeVersion version, folder.OpenCurrent());
    if (RemoveDamagedFiles(version, folder.TreeOf(number - 1)))
      RETURN_IF_ERROR(RollBack(folder, number));
  }
  // One call, where a call for each of thousands of files would take minutes.
  ASSIGN_OR_RETURN(const Fd disk, OpenFile(folder.path(), O_RDONLY));
  if (syncfs(disk.get()) != 0) return ErrnoError("write " + folder.path().string());
  return RemoveTree(mark);
}

}  // namespace jdbg::agent
