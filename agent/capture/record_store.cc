#include "agent/capture/record_store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "agent/capture/acting_user.h"
#include "agent/faults/crash_store.h"
#include "base/text.h"
#include "recorder/capture_format.h"

namespace jdbg::agent {
namespace {

constexpr absl::Duration kTimeBetweenDumps = absl::Minutes(10);
// Of all signatures together, in that time.
constexpr int kMaxRecentDumps = 8;
constexpr int kLatestDumpsKept = 2;
// The folder itself is private. Where two users share it, the group's bits are the mask of its ACL.
constexpr mode_t kRecordMode = 0660;

std::array<std::pair<std::string*, const char*>, 3> FilesOf(v1::Evidence& evidence) {
  return {{{evidence.mutable_gpu_dump(), ".nvcudmp.zst"},
           {evidence.mutable_cpu_core(), ".core.zst"},
           {evidence.mutable_recording(), ".recording.zst"}}};
}

bool HasDump(const v1::Evidence& evidence) {
  return !evidence.gpu_dump().empty() || !evidence.cpu_core().empty();
}

uint64_t BytesOf(v1::Evidence evidence) {
  uint64_t bytes = evidence.ByteSizeLong();
  for (const auto& [path, extension] : FilesOf(evidence)) bytes += Lstat(*path).st_size;
  return bytes;
}

absl::Status CopyInto(const Fd& source, const Path& path, bool is_synced) {
  ASSIGN_OR_RETURN(const Fd copy, OpenFile(path, O_WRONLY | O_CREAT | O_EXCL, kRecordMode));
  while (true) {
    ASSIGN_OR_RETURN(const std::string part, ReadSome(source.get()));
    if (part.empty()) break;
    if (!WriteAll(copy.get(), part)) return ErrnoError("write " + path.string());
  }
  return !is_synced || fsync(copy.get()) == 0 ? absl::OkStatus()
                                              : ErrnoError("write " + path.string());
}

// Whether each stays, by the rule for a crash loop.
std::vector<bool> ChooseInLoops(const std::vector<v1::Evidence>& records) {
  std::vector<bool> stays(records.size());
  std::map<std::string, int> later_dumps;
  std::map<std::string, size_t> firsts;
  for (size_t i = records.size(); i-- > 0;) {
    const auto [dumps, is_latest] = later_dumps.try_emplace(records[i].signature());
    const bool keeps_dump = HasDump(records[i]) && dumps->second++ < kLatestDumpsKept;
    stays[i] = is_latest || keeps_dump;
    firsts[records[i].signature()] = i;
  }
  for (const auto& [signature, first] : firsts) stays[first] = true;
  return stays;
}

}  // namespace

std::vector<v1::Evidence> RecordStore::List() const {
  const ActingUser owner(folder_);
  std::vector<v1::Evidence> records;
  for (const Path& file : ListFolder(folder_)) {
    v1::Evidence evidence;
    if (file.extension() != kEvidenceExtension || !S_ISREG(Lstat(file).st_mode) ||
        !evidence.ParseFromString(ReadFile(file).value_or("?")) || evidence.ByteSizeLong() == 0)
      continue;
    evidence.mutable_run()->set_record(Printable(file.stem().string()));
    // A container has the folder at another path.
    for (const auto& [path, extension] : FilesOf(evidence)) {
      const Path own = folder_ / (file.stem().string() + extension);
      *path = S_ISREG(Lstat(own).st_mode) ? own : "";
    }
    records.push_back(std::move(evidence));
  }
  std::ranges::stable_sort(records, std::less(), &v1::Evidence::sequence);
  return records;
}

void RecordStore::Remove(const std::string& record) const {
  const ActingUser owner(folder_);
  for (const Path& file : ListFolder(folder_)) {
    if (file.filename().string().starts_with(record + ".")) unlink(file.c_str());
  }
}

bool RecordStore::WantsDump(const std::string& signature) const {
  std::error_code unknown;
  if (std::filesystem::space(folder_, unknown).available < recorder::kMinFreeBytesToDump / 2)
    return false;
  int recent = 0;
  for (const v1::Evidence& record : List()) {
    absl::Time time;
    if (!HasDump(record) ||
        !absl::ParseTime(absl::RFC3339_full, record.run().time(), &time, nullptr) ||
        absl::AbsDuration(absl::Now() - time) > kTimeBetweenDumps)
      continue;
    if (record.signature() == signature || ++recent == kMaxRecentDumps) return false;
  }
  return true;
}

absl::Status RecordStore::Update(const v1::Evidence& evidence) const {
  const ActingUser owner(folder_);
  RETURN_IF_ERROR(owner.status());
  const Path file = folder_ / (evidence.run().record() + kEvidenceExtension);
  // In a loop, one without a dump is mostly gone again before the kernel has written it out. Not so
  // if it replaces a file.
  const bool is_in_loop = evidence.run().count() > 1 && !HasDump(evidence);
  if (!is_in_loop) return WriteFileAtomically(file, evidence.SerializeAsString(), kRecordMode);
  const Path next = folder_ / (evidence.run().record() + ".next");
  RETURN_IF_ERROR(ReplaceFile(next, evidence.SerializeAsString(), kRecordMode));
  unlink(file.c_str());
  return rename(next.c_str(), file.c_str()) == 0 ? absl::OkStatus()
                                                 : ErrnoError("write " + file.string());
}

absl::Status RecordStore::Copy(v1::Evidence evidence) const {
  const bool is_synced = HasDump(evidence);
  for (const auto& [path, extension] : FilesOf(evidence)) {
    if (path->empty()) continue;
    const absl::StatusOr<Fd> source = OpenFile(*path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    const ActingUser owner(folder_);
    RETURN_IF_ERROR(owner.status());
    *path = folder_ / (evidence.run().record() + extension);
    const absl::Status copied = source.ok() ? CopyInto(*source, *path, is_synced) : source.status();
    if (copied.ok()) continue;
    unlink(std::exchange(*path, "").c_str());
    evidence.add_notes(Printable(absl::StrCat("A dump was lost: ", copied.message())));
  }
  absl::Status status = Update(evidence);
  if (!status.ok()) Remove(evidence.run().record());
  return status;
}

absl::Status RecordStore::Add(v1::Evidence evidence) const {
  std::vector<v1::Evidence> records = List();
  evidence.clear_environment();
  evidence.set_sequence(records.empty() ? 1 : records.back().sequence() + 1);
  evidence.mutable_run()->set_record(NewRecordName());
  evidence.mutable_run()->set_time(Timestamp(absl::Now()));
  evidence.mutable_run()->set_count(1);
  records.push_back(evidence);
  const std::vector<bool> stays = ChooseInLoops(records);
  std::vector<std::string> replaced;
  for (size_t i = 0; i + 1 < records.size(); ++i) {
    if (stays[i] || records[i].signature() != evidence.signature()) continue;
    evidence.mutable_run()->set_count(evidence.run().count() +
                                      std::max<uint64_t>(records[i].run().count(), 1));
    replaced.push_back(records[i].run().record());
  }
  RETURN_IF_ERROR(Copy(evidence));
  for (const std::string& record : replaced) Remove(record);
  Thin(List());
  return absl::OkStatus();
}

// The oldest go first, but the first of each signature after all others.
void RecordStore::Thin(std::vector<v1::Evidence> records) const {
  const ActingUser owner(folder_);
  std::set<std::string> names;
  uint64_t bytes = 0;
  for (const v1::Evidence& record : records) {
    names.insert(record.run().record());
    bytes += BytesOf(record);
  }
  // A kill or a power cut has left them.
  for (const Path& file : ListFolder(folder_)) {
    const std::string name = file.filename();
    if (!names.contains(name.substr(0, name.find('.')))) unlink(file.c_str());
  }
  size_t count = records.size();
  if (!records.empty()) records.pop_back();
  std::set<std::string> seen;
  std::vector<const v1::Evidence*> order;
  std::vector<const v1::Evidence*> firsts;
  for (const v1::Evidence& record : records)
    (seen.insert(record.signature()).second ? firsts : order).push_back(&record);
  order.insert(order.end(), firsts.begin(), firsts.end());
  for (const v1::Evidence* record : order) {
    if (bytes <= kQuotaBytes && count <= kMaxRecords) break;
    bytes -= BytesOf(*record);
    --count;
    Remove(record->run().record());
  }
}

}  // namespace jdbg::agent
