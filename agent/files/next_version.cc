#include "agent/files/next_version.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "agent/files/manifest_check.h"

namespace jdbg::agent {
namespace {

using Entry = v1::FileEntry;

absl::Status InTheWay(const Entry& entry, const std::string& made) {
  return absl::FailedPreconditionError(
      absl::StrCat("deploying ", entry.path(), " would remove ", made,
                   ", which was made there\nMove that away on the board, then deploy again."));
}

// `source` has a file's content.
bool Create(const Entry& entry, const std::string& source, const std::string& place) {
  if (entry.kind() == Entry::KIND_FOLDER) return mkdir(place.c_str(), ACCESSPERMS) == 0;
  if (entry.kind() == Entry::KIND_SYMLINK) {
    return symlink(entry.link_target().c_str(), place.c_str()) == 0;
  }
  return link(source.c_str(), place.c_str()) == 0;
}

}  // namespace

NextVersion::NextVersion(const TreeVersion& current, const v1::Manifest& manifest)
    : current_(current), manifest_(manifest) {
  for (const Entry& entry : manifest.entries()) {
    origins_.insert(entry.origin());
    if (entry.kind() == Entry::KIND_FOLDER && IsReachable(entry.path()) &&
        S_ISDIR(Examine(current.At(entry.path())).st_mode)) {
      real_folders_.insert(entry.path());
    }
  }
}

bool NextVersion::IsReachable(const std::string& path) const {
  return real_folders_.contains(ParentOf(path));
}

bool NextVersion::IsInPlace(const Entry& entry) const {
  const TreeVersion::Item* const item = current_.Find(entry.path());
  if (item == nullptr) return false;
  const Entry& old = item->entry();
  return old.kind() == entry.kind() && old.digest() == entry.digest() &&
         old.mode() == entry.mode() && old.link_target() == entry.link_target() &&
         IsReachable(entry.path()) && current_.IsIntact(*item);
}

bool NextVersion::IsObsolete(const TreeVersion::Item& item) const {
  return origins_.contains(item.entry().origin()) &&
         FindEntry(manifest_, item.entry().path()) == nullptr;
}

// A deployed file that a program has changed since is that program's.
bool NextVersion::IsDropped(const std::string& path) const {
  const TreeVersion::Item* const item = current_.Find(path);
  return item != nullptr && IsObsolete(*item) && current_.IsIntact(*item);
}

bool NextVersion::ChangesAnything() const {
  const auto is_unchanged = [&](const Entry& entry) {
    return IsInPlace(entry) && current_.Find(entry.path())->entry().origin() == entry.origin();
  };
  return !std::ranges::all_of(manifest_.entries(), is_unchanged) ||
         std::ranges::any_of(current_.items(), std::bind_front(&NextVersion::IsObsolete, this));
}

uint32_t NextVersion::CountRemoved() const {
  return std::ranges::count_if(current_.items(), [&](const TreeVersion::Item& item) {
    return item.entry().kind() != Entry::KIND_FOLDER && IsDropped(item.entry().path());
  });
}

absl::Status NextVersion::CheckNothingInTheWay() const {
  for (const Entry& entry : manifest_.entries()) {
    if (!IsReachable(entry.path())) continue;
    const std::string place = current_.At(entry.path());
    const mode_t type = Examine(place).st_mode;
    if (entry.kind() == Entry::KIND_FOLDER) {
      if (S_ISREG(type) && current_.Find(entry.path()) == nullptr) return InTheWay(entry, place);
    } else if (S_ISDIR(type)) {
      for (const auto& inside : std::filesystem::recursive_directory_iterator(place)) {
        const std::string path = inside.path().string().substr(current_.At("").size());
        if (!IsDropped(path)) return InTheWay(entry, inside.path());
      }
    }
  }
  return absl::OkStatus();
}

// Links what the manifest does not speak of. What cannot be linked, as another user's file cannot,
// is moved over when the current version is retired.
absl::Status NextVersion::CarryOver(const std::string& folder, const std::string& tree,
                                    v1::DeployRecord& record) const {
  const dev_t device = Examine(current_.tree()).st_dev;
  std::error_code unreadable;
  for (std::filesystem::directory_iterator it(current_.At(folder), unreadable); it != end(it);
       it.increment(unreadable)) {
    const std::string path = folder + it->path().filename().string();
    if (FindEntry(manifest_, path) != nullptr) {
      if (real_folders_.contains(path)) RETURN_IF_ERROR(CarryOver(path + "/", tree, record));
      continue;
    }
    const std::string place = absl::StrCat(tree, "/", path);
    const struct stat facts = Examine(it->path());
    const TreeVersion::Item* const item = current_.Find(path);
    if (item != nullptr && !IsObsolete(*item)) *record.add_items() = *item;
    bool is_done = true;
    if (!S_ISDIR(facts.st_mode)) {
      is_done = IsDropped(path) || link(it->path().c_str(), place.c_str()) == 0;
    } else if (facts.st_uid == geteuid() && facts.st_dev == device) {
      is_done = mkdir(place.c_str(), S_IRWXU) == 0;
      if (is_done) RETURN_IF_ERROR(CarryOver(path + "/", tree, record));
      chmod(place.c_str(), (facts.st_mode & ALLPERMS) | S_IRWXU);
      // This leaves a folder that still holds anything.
      if (is_done && IsDropped(path)) rmdir(place.c_str());
    }
    if (!is_done && (errno == ENOSPC || errno == EDQUOT)) return ErrnoError("create " + place);
  }
  return absl::OkStatus();
}

absl::Status NextVersion::Assemble(const Path& tree,
                                   const std::vector<IncomingFile>& arrived) const {
  RETURN_IF_ERROR(MakeFolders(tree));
  v1::DeployRecord record;
  auto next = arrived.begin();
  for (const Entry& entry : manifest_.entries()) {
    const std::string place = tree.string() + "/" + entry.path();
    const bool has_arrived = next != arrived.end() && next->entry == &entry;
    const std::string source = has_arrived ? (next++)->place : current_.At(entry.path());
    if (!Create(entry, source, place) ||
        (has_arrived && chmod(place.c_str(), entry.mode() & ACCESSPERMS) != 0)) {
      return ErrnoError("create " + place);
    }
    TreeVersion::Item& item = *record.add_items();
    *item.mutable_entry() = entry;
    if (entry.kind() != Entry::KIND_FILE) continue;
    // The old time, so that a change since the plan was made is noticed by the next deploy.
    item.set_modified_nanoseconds(has_arrived
                                      ? ModifiedNanoseconds(Examine(place))
                                      : current_.Find(entry.path())->modified_nanoseconds());
  }
  RETURN_IF_ERROR(CarryOver("", tree, record));
  return TreeVersion::WriteRecord(tree, std::move(record));
}

}  // namespace jdbg::agent
