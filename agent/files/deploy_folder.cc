#include "agent/files/deploy_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/digest.h"
#include "base/text.h"

namespace jdbg::agent {

std::string DeployFolder::StoredName(const v1::FileEntry& entry) {
  return absl::BytesToHexString(DigestOf(entry.digest() + entry.path()));
}

std::string DeployFolder::OutsideTree(const BuildItem& item) const {
  return absl::StrCat(path_.native(), "/files/", item.build(), "/", StoredName(item.entry()));
}

std::string DeployFolder::Locate(const BuildItem& item) const {
  const std::string outside = OutsideTree(item);
  return Lstat(outside).st_mode != 0 ? outside : InTree(item.entry().path());
}

uint64_t DeployFolder::ReadMark(const char* mark) const {
  return std::strtoull(ReadLink(path_ / mark).c_str(), nullptr, 10);
}

absl::Status DeployFolder::SetMark(const char* mark, uint64_t number) const {
  return ReplaceLink(path_ / mark, std::to_string(number));
}

absl::StatusOr<Build> DeployFolder::ReadBuild(uint64_t id) const {
  absl::StatusOr<Build> build = Build::Read(RecordOf(id), id);
  if (absl::IsNotFound(build.status())) return Build();
  return build;
}

std::optional<v1::DeployOwner> DeployFolder::ReadOwner() const {
  const absl::StatusOr<std::string> bytes = ReadFile(path_ / "owner");
  v1::DeployOwner owner;
  if (!bytes.ok() || !owner.ParseFromString(*bytes)) return std::nullopt;
  return owner;
}

absl::Status DeployFolder::SetOwner(v1::DeployOwner owner) const {
  owner.set_format_version(1);
  RETURN_IF_ERROR(MakeFolders(path_));
  return WriteFileAtomically(path_ / "owner", owner.SerializeAsString());
}

bool DeployFolder::IsScratch() const {
  return ReadOwner().value_or(v1::DeployOwner()).purpose() != v1::Manifest::PURPOSE_PROGRAMS;
}

void DeployFolder::AddNote(const std::string& note) const {
  const Fd file = OpenFile(path_ / "notes", O_WRONLY | O_CREAT | O_APPEND).value_or(Fd());
  std::ignore = WriteAll(file.get(), Printable(note) + "\n");
}

std::vector<std::string> DeployFolder::TakeNotes() const {
  constexpr size_t kMaxNotes = 20;
  std::vector<std::string> notes = SplitLines(Printable(ReadFile(path_ / "notes").value_or("")));
  unlink((path_ / "notes").c_str());
  if (const size_t count = notes.size(); count > kMaxNotes) {
    notes.resize(kMaxNotes);
    notes.push_back(absl::StrCat("and ", count - kMaxNotes, " more files were kept in ", tree_));
  }
  return notes;
}

absl::StatusOr<Fd> DeployFolder::LockTransfer(int flags) const {
  return LockFile(path_ / "lock", LOCK_EX | flags);
}

absl::StatusOr<Fd> DeployFolder::LockTree() const { return LockFile(path_ / "tree.lock", LOCK_EX); }

}  // namespace jdbg::agent
