#include "agent/files/deploy_store.h"

#include <sys/stat.h>

#include <vector>

namespace jdbg::agent {
namespace {

constexpr uint32_t kRecordFormat = 1;
constexpr int kMaxOtherPrograms = 10;

v1::DeployedProgram Describe(const DeployFolder& folder, const v1::FileEntry& entry) {
  v1::DeployedProgram program;
  program.set_deploy(folder.path().filename());
  program.set_folder(folder.tree());
  *program.mutable_entry() = entry;
  return program;
}

}  // namespace

absl::StatusOr<v1::DeployRecord> DeployFolder::ReadRecord() const {
  const Path file = path_ / "record";
  v1::DeployRecord record;
  if (!IsFile(file)) return record;
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(file));
  if (!record.ParseFromString(bytes)) {
    return absl::DataLossError(file.string() + " is damaged\nDelete it, then deploy again.");
  }
  if (record.format_version() > kRecordFormat) {
    return absl::FailedPreconditionError(
        file.string() + " was written by a newer agent\nUpgrade jdbg, then run `jdbg target add`.");
  }
  return record;
}

absl::Status DeployFolder::WriteRecord(v1::DeployRecord record) const {
  record.set_format_version(kRecordFormat);
  return WriteFileAtomically(path_ / "record", record.SerializeAsString());
}

absl::StatusOr<v1::FindProgramResponse> DeployStore::FindProgram(const std::string& name) const {
  v1::FindProgramResponse response;
  absl::Status unreadable;
  for (const Path& path : ListFolder(root_)) {
    const DeployFolder folder(path);
    const absl::StatusOr<v1::DeployRecord> record = folder.ReadRecord();
    unreadable.Update(record.status());
    if (!record.ok()) continue;
    std::vector<v1::DeployedProgram> by_path;
    std::vector<v1::DeployedProgram> by_file_name;
    for (const v1::DeployRecord::Item& item : record->items()) {
      const v1::FileEntry& entry = item.entry();
      if (entry.kind() == v1::FileEntry::KIND_FOLDER) continue;
      if (entry.path() == name) {
        by_path.push_back(Describe(folder, entry));
      } else if (Path(entry.path()).filename() == name) {
        by_file_name.push_back(Describe(folder, entry));
      } else if ((entry.mode() & S_IXUSR) != 0 && response.others_size() < kMaxOtherPrograms) {
        *response.add_others() = Describe(folder, entry);
      }
    }
    for (const auto& match : by_path.empty() ? by_file_name : by_path) {
      *response.add_matches() = match;
    }
  }
  // One damaged deploy must not hide the others' programs.
  if (response.matches().empty()) RETURN_IF_ERROR(unreadable);
  if (!response.matches().empty()) response.clear_others();
  return response;
}

}  // namespace jdbg::agent
