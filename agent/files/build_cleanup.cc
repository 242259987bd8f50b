#include "agent/files/build_cleanup.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "absl/strings/numbers.h"
#include "agent/files/run_folder.h"
#include "agent/files/tree_files.h"
#include "base/digest.h"

namespace jdbg::agent {
namespace {

constexpr const char* kRetiredExtension = ".retired";

// Returns false if it must wait.
bool DeleteStoredFile(const DeployFolder& folder, const BuildItem& item) {
  const std::string file = folder.OutsideTree(item);
  if (Lstat(file).st_mode == 0) return true;
  if (IsOpenForWriting(file)) return false;
  // A write can leave the size and time as they were, and this is the last chance to notice.
  const bool is_unchanged = IsCode(item.entry())
                                ? HasDeployedContent(file, item)
                                : DigestOfFile(file).value_or("") == item.entry().digest();
  if (is_unchanged) return unlink(file.c_str()) == 0;
  return SetAside(folder, file, item.entry().path()).ok();
}

}  // namespace

absl::StatusOr<UnusedBuilds> UnusedBuilds::Retire(const DeployFolder& folder,
                                                  const std::set<uint64_t>& needed) {
  UnusedBuilds unused(folder);
  std::vector<Build> kept;
  for (Path record : ListFolder(folder.records())) {
    uint64_t id = 0;
    if (!absl::SimpleAtoi(record.stem().native(), &id)) continue;
    if (!record.has_extension() && needed.contains(id)) continue;
    for (auto next = needed.begin(); kept.size() < needed.size(); ++next) {
      ASSIGN_OR_RETURN(kept.emplace_back(), folder.ReadBuild(*next));
    }
    // A record with any other extension is a draft that a kill has left.
    const bool is_draft = record.has_extension() && record.extension() != kRetiredExtension;
    const Build build = is_draft ? Build() : Build::Read(record, id).value_or(Build());
    if (!record.has_extension()) {
      RemoveRunFolder(folder, build);
      record += kRetiredExtension;
      if (rename(folder.RecordOf(id).c_str(), record.c_str()) != 0) continue;
    }
    Retired& retired = unused.retired_.emplace_back(Retired{record});
    for (const BuildItem& item : build.items()) {
      if (item.entry().kind() == v1::FileEntry::KIND_FILE &&
          std::ranges::none_of(kept, [&](const Build& other) { return other.Has(item); })) {
        retired.files.push_back(item);
      }
    }
  }
  return unused;
}

void UnusedBuilds::DeleteFiles() {
  for (Retired& retired : retired_) {
    for (const BuildItem& item : retired.files) {
      if (!DeleteStoredFile(folder_, item)) retired.is_done = false;
    }
  }
}

void UnusedBuilds::DeleteRecords() const {
  for (const Retired& retired : retired_) {
    if (retired.is_done) unlink(retired.record.c_str());
  }
  for (const Path& store : ListFolder(folder_.files())) rmdir(store.c_str());
}

absl::Status RemoveTestLeftovers(const DeployFolder& folder, const Build& shown) {
  absl::Status status;
  WalkTree(folder.tree(), [&](const std::string& path, const struct stat& /*facts*/) {
    if (shown.Find(path) != nullptr) return;
    const Path place = folder.InTree(path);
    // A test may have left a read-only folder.
    if (remove(place.c_str()) == 0) return;
    chmod(place.parent_path().c_str(), S_IRWXU);
    if (remove(place.c_str()) != 0) status.Update(ErrnoError("remove " + place.string()));
  });
  folder.TakeNotes();
  return WithNextStep(status, "An earlier test left it there. Remove it on the board, with sudo.");
}

void AgeBuildOutputs(const DeployFolder& folder, int64_t source_time) {
  const Path outputs = folder.path() / "builds";
  // Not zero, which some tools take for a missing file.
  const std::array<timespec, 2> long_ago = {{{.tv_nsec = UTIME_OMIT}, {.tv_sec = 1}}};
  WalkTree(outputs, [&](const std::string& path, const struct stat& facts) {
    if (!S_ISREG(facts.st_mode) || ModifiedNanoseconds(facts) < source_time) return;
    utimensat(AT_FDCWD, (outputs / path).c_str(), long_ago.data(), AT_SYMLINK_NOFOLLOW);
  });
}

}  // namespace jdbg::agent
