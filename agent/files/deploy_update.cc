#include "agent/files/deploy_update.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "absl/strings/str_cat.h"
#include "agent/files/manifest_check.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

using Entry = v1::FileEntry;

// All zeros for a path that does not exist.
struct stat Examine(const Path& path) {
  struct stat info {};
  lstat(path.c_str(), &info);
  return info;
}

int64_t ModifiedNanoseconds(const struct stat& info) {
  return absl::ToUnixNanos(absl::TimeFromTimespec(info.st_mtim));
}

mode_t Permissions(const Entry& entry) { return entry.mode() & ACCESSPERMS; }

}  // namespace

absl::StatusOr<std::unique_ptr<DeployUpdate>> DeployUpdate::Begin(const DeployStore& store,
                                                                  v1::Manifest manifest) {
  RETURN_IF_ERROR(CheckManifest(manifest));
  DeployFolder folder = store.Folder(manifest.deploy());
  RETURN_IF_ERROR(MakeFolders(folder.tree()));
  ASSIGN_OR_RETURN(Fd lock, OpenFile(folder.path() / "lock", O_RDWR | O_CREAT));
  if (flock(lock.get(), LOCK_EX) != 0) return ErrnoError("lock " + folder.path().string());
  std::unique_ptr<DeployUpdate> update(
      new DeployUpdate(std::move(folder), std::move(manifest), std::move(lock)));
  RETURN_IF_ERROR(update->Plan());
  return update;
}

DeployUpdate::DeployUpdate(DeployFolder folder, v1::Manifest manifest, Fd lock)
    : folder_(std::move(folder)), manifest_(std::move(manifest)), lock_(std::move(lock)) {}

DeployUpdate::~DeployUpdate() { RemoveTree(folder_.staging()).IgnoreError(); }

absl::Status DeployUpdate::Plan() {
  RETURN_IF_ERROR(RemoveTree(folder_.staging()));
  RETURN_IF_ERROR(MakeFolders(folder_.staging()));
  ASSIGN_OR_RETURN(v1::DeployRecord record, folder_.ReadRecord());
  for (const auto& item : record.items()) recorded_[item.entry().path()] = item;
  for (const Entry& entry : manifest_.entries()) {
    new_kinds_[entry.path()] = entry.kind();
    new_origins_.insert(entry.origin());
  }

  uint64_t bytes = 0;
  for (int index = 0; index < manifest_.entries_size(); ++index) {
    const Entry& entry = manifest_.entries(index);
    RETURN_IF_ERROR(CheckNothingInTheWay(entry));
    if (entry.kind() != Entry::KIND_FILE || IsUpToDate(entry)) continue;
    needed_.push_back(index);
    bytes += entry.size();
  }
  RETURN_IF_ERROR(CheckSpace(bytes));
  return AdvanceToIncompleteFile();
}

bool DeployUpdate::IsUpToDate(const Entry& entry) const {
  const auto known = recorded_.find(entry.path());
  const struct stat info = Examine(folder_.tree() / entry.path());
  return known != recorded_.end() && known->second.entry().sha256() == entry.sha256() &&
         S_ISREG(info.st_mode) && static_cast<uint64_t>(info.st_size) == entry.size() &&
         ModifiedNanoseconds(info) == known->second.modified_nanoseconds() &&
         !IsBehindLink(entry.path());
}

bool DeployUpdate::IsObsolete(const Entry& old_entry) const {
  const auto successor = new_kinds_.find(old_entry.path());
  if (successor != new_kinds_.end()) return successor->second != old_entry.kind();
  return new_origins_.contains(old_entry.origin());
}

// A program may have swapped one of the tree's folders for a link to anywhere.
bool DeployUpdate::IsBehindLink(const Path& relative) const {
  for (Path parent = relative.parent_path(); !parent.empty(); parent = parent.parent_path()) {
    if (S_ISLNK(Examine(folder_.tree() / parent).st_mode)) return true;
  }
  return false;
}

// A file cannot replace a folder that holds anything which is to stay.
absl::Status DeployUpdate::CheckNothingInTheWay(const Entry& entry) const {
  const Path place = folder_.tree() / entry.path();
  if (entry.kind() == Entry::KIND_FOLDER || !S_ISDIR(Examine(place).st_mode) ||
      IsBehindLink(entry.path())) {
    return absl::OkStatus();
  }
  for (const auto& inside : std::filesystem::recursive_directory_iterator(place)) {
    const auto known = recorded_.find(inside.path().lexically_relative(folder_.tree()));
    if (known == recorded_.end() || !IsObsolete(known->second.entry())) {
      return absl::FailedPreconditionError(absl::StrCat(
          "the file ", entry.path(), " would replace a folder that holds ", inside.path().string(),
          "\nMove that away on the board, then deploy again."));
    }
  }
  return absl::OkStatus();
}

absl::Status DeployUpdate::CheckSpace(uint64_t bytes) const {
  std::error_code unknown;
  const uint64_t available = std::filesystem::space(folder_.path(), unknown).available;
  if (unknown || bytes <= available) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the disk is full: the deploy needs ", FormatBytes(bytes), " in ",
                   folder_.path().string(), ", which has ", FormatBytes(available), " free"));
}

const Entry& DeployUpdate::CurrentEntry() const {
  return manifest_.entries(static_cast<int>(needed_[received_files_]));
}

// Finishes the current file if it is whole, and any empty ones after it.
absl::Status DeployUpdate::AdvanceToIncompleteFile() {
  for (; !has_all_content(); ++received_files_) {
    const Entry& entry = CurrentEntry();
    if (!incoming_) {
      ASSIGN_OR_RETURN(Fd fd, OpenFile(Staged(static_cast<int>(needed_[received_files_])),
                                       O_WRONLY | O_CREAT | O_EXCL, 0600));
      incoming_ = IncomingFile{std::move(fd)};
    }
    if (incoming_->size < entry.size()) break;
    if (incoming_->hash.Finish() != entry.sha256()) {
      return absl::DataLossError(entry.path() + " changed while it was sent\nDeploy again.");
    }
    if (fsync(incoming_->fd.get()) != 0) return ErrnoError("write " + entry.path());
    incoming_.reset();
  }
  return absl::OkStatus();
}

absl::Status DeployUpdate::AddContent(absl::string_view content) {
  if (has_all_content() || content.size() > CurrentEntry().size() - incoming_->size) {
    return absl::InvalidArgumentError("more content arrived than the manifest lists");
  }
  if (!WriteAll(incoming_->fd.get(), content)) return ErrnoError("write " + CurrentEntry().path());
  incoming_->hash.Add(content);
  incoming_->size += content.size();
  return AdvanceToIncompleteFile();
}

uint32_t DeployUpdate::RemoveObsoleteEntries() {
  uint32_t removed = 0;
  // Backwards, so that a folder comes after its contents. One that is not empty by then stays.
  for (auto it = recorded_.end(); it != recorded_.begin();) {
    const Entry& entry = (--it)->second.entry();
    if (!IsObsolete(entry)) continue;
    if (!IsBehindLink(entry.path()) && std::remove((folder_.tree() / entry.path()).c_str()) == 0 &&
        entry.kind() != Entry::KIND_FOLDER) {
      ++removed;
    }
    it = recorded_.erase(it);
  }
  return removed;
}

absl::Status DeployUpdate::Install(int index) {
  const Entry& entry = manifest_.entries(index);
  const Path place = folder_.tree() / entry.path();
  const bool is_folder_now = S_ISDIR(Examine(place).st_mode);
  if (entry.kind() == Entry::KIND_FOLDER) {
    if (!is_folder_now) unlink(place.c_str());
    return MakeFolders(place);
  }
  const Path staged = Staged(index);
  const bool is_link = entry.kind() == Entry::KIND_SYMLINK;
  const bool is_new = is_link || std::binary_search(needed_.begin(), needed_.end(), index);
  if (is_folder_now) rmdir(place.c_str());
  const int prepared = is_link ? symlink(entry.link_target().c_str(), staged.c_str())
                               : chmod((is_new ? staged : place).c_str(), Permissions(entry));
  if (prepared != 0 || (is_new && rename(staged.c_str(), place.c_str()) != 0)) {
    return ErrnoError("install " + place.string());
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::DeployResponse::Done> DeployUpdate::Commit() {
  if (!has_all_content()) return absl::AbortedError("the transfer ended early\nDeploy again.");
  v1::DeployResponse::Done done;
  done.set_folder(folder_.tree());
  done.set_removed(RemoveObsoleteEntries());
  for (int index = 0; index < manifest_.entries_size(); ++index) {
    RETURN_IF_ERROR(Install(index));
    const Entry& entry = manifest_.entries(index);
    v1::DeployRecord::Item& item = recorded_[entry.path()];
    *item.mutable_entry() = entry;
    item.set_modified_nanoseconds(ModifiedNanoseconds(Examine(folder_.tree() / entry.path())));
  }
  v1::DeployRecord record;
  for (const auto& [path, item] : recorded_) *record.add_items() = item;
  RETURN_IF_ERROR(folder_.WriteRecord(std::move(record)));
  return done;
}

}  // namespace jdbg::agent
