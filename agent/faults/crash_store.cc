#include "agent/faults/crash_store.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <random>
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/quota.h"
#include "base/text.h"
#include "base/zstd.h"

namespace jdbg::agent {
namespace {

// Hidden, so that the quota leaves alone what is being written. Each has a lock for as long as its
// keeper lives. One without was left by a kill or a power cut, and may hold a huge dump.
absl::StatusOr<TempFolder> MakeWorkFolder(const Path& dumps, Fd& lock) {
  const Path running = dumps / ".running";
  RETURN_IF_ERROR(MakeFolders(running, S_IRWXU));
  ASSIGN_OR_RETURN(const Fd folder_lock, LockFile(running, LOCK_EX, O_RDONLY));
  for (const Path& other : ListFolder(running)) {
    if (LockFile(other / "lock", LOCK_EX | LOCK_NB).ok()) RemoveTree(other).IgnoreError();
  }
  ASSIGN_OR_RETURN(TempFolder folder, TempFolder::Create(running));
  ASSIGN_OR_RETURN(lock, LockFile(folder.path() / "lock", LOCK_EX));
  return folder;
}

}  // namespace

std::string NewRecordName() {
  // A board without a battery begins each boot at the same time, and with the same pids.
  return absl::StrCat(absl::FormatTime("%Y%m%d-%H%M%S-", absl::Now(), absl::UTCTimeZone()),
                      absl::Hex(std::random_device()(), absl::kZeroPad8));
}

CrashStore::CrashStore(Path folder)
    : folder_(std::move(folder)), work_(MakeWorkFolder(folder_, lock_)) {}

absl::StatusOr<Path> CrashStore::work_folder() const {
  RETURN_IF_ERROR(work_.status());
  return work_->path();
}

Path CrashStore::NewFile(const char* extension) {
  if (stem_.empty()) stem_ = NewRecordName();
  return folder_ / (stem_ + extension);
}

std::string CrashStore::Keep(const Path& file, const char* extension, v1::Evidence& evidence) {
  if (!IsFile(file)) return "";
  const Path kept = NewFile(extension);
  const absl::Status compressed = CompressFile(file, kept);
  if (compressed.ok()) {
    ++kept_;
    return kept;
  }
  RemoveTree(kept).IgnoreError();
  evidence.add_notes(Printable(absl::StrCat("A dump was lost: ", compressed.message())));
  return "";
}

void CrashStore::Commit(v1::Evidence& whole) {
  whole.mutable_run()->set_record(NewFile("").filename());
  whole.mutable_run()->set_time(Timestamp(absl::Now()));
  v1::Evidence evidence = whole;
  // It may have secrets.
  evidence.clear_environment();
  // On a full disk, the client still gets the evidence.
  if (ReplaceFile(NewFile(kEvidenceExtension), evidence.SerializeAsString(), 0600).ok()) ++kept_;
  EnforceQuota(folder_, kQuotaBytes, kept_);
}

}  // namespace jdbg::agent
