#include "agent/sessions/scratch_folder.h"

#include <unistd.h>

namespace jdbg::agent {
namespace {

constexpr const char* kRecordExtension = ".scratch";

}  // namespace

absl::StatusOr<std::unique_ptr<ScratchFolder>> ScratchFolder::Create(
    const Path& records, const Path& parent, const std::string& session_id) {
  const Path record = records / (session_id + kRecordExtension);
  const Path path = parent / ("jdbg-" + session_id);
  if (symlink(path.c_str(), record.c_str()) != 0) return ErrnoError("create " + record.string());
  std::unique_ptr<ScratchFolder> folder(new ScratchFolder(record, path));
  if (mkdir(path.c_str(), S_IRWXU) != 0) return ErrnoError("create a folder in " + parent.string());
  return folder;
}

void ScratchFolder::RemoveAbandoned(const Path& records) {
  for (const Path& record : ListFolder(records)) {
    if (record.extension() != kRecordExtension) continue;
    std::error_code unreadable;
    const ScratchFolder abandoned(record, std::filesystem::read_symlink(record, unreadable));
  }
}

void ScratchFolder::Remove() const {
  // Once a reboot has emptied /tmp, the name may be another user's.
  const struct stat facts = Lstat(path_);
  if (S_ISDIR(facts.st_mode) && facts.st_uid == geteuid()) RemoveTree(path_).IgnoreError();
  unlink(record_.c_str());
}

}  // namespace jdbg::agent
