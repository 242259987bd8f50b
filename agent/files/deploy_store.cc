#include "agent/files/deploy_store.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"

namespace jdbg::agent {
namespace {

constexpr int kMaxOtherPrograms = 10;

v1::DeployedProgram Describe(const DeployFolder& folder, const v1::FileEntry& entry) {
  v1::DeployedProgram program;
  program.set_deploy(folder.path().filename());
  program.set_folder(folder.tree());
  *program.mutable_entry() = entry;
  return program;
}

}  // namespace

std::vector<uint64_t> DeployFolder::ListNumbers() const {
  std::vector<uint64_t> numbers;
  for (const Path& entry : ListFolder(versions())) {
    if (uint64_t number = 0; absl::SimpleAtoi(entry.filename().string(), &number)) {
      numbers.push_back(number);
    }
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

uint64_t DeployFolder::CurrentNumber() const {
  std::error_code no_link;
  uint64_t current = 0;
  const std::string name = std::filesystem::read_symlink(tree(), no_link).filename();
  if (absl::SimpleAtoi(name, &current)) return current;
  // Somebody has removed the link. What programs made in the last whole version is still there.
  for (const uint64_t number : ListNumbers()) {
    if (IsFile(TreeVersion::RecordOf(TreeOf(number)))) current = number;
  }
  return current;
}

absl::StatusOr<TreeVersion> DeployFolder::OpenCurrent() const {
  // Without the lock, a deploy may replace the version and remove its record meanwhile.
  while (true) {
    const uint64_t number = CurrentNumber();
    absl::StatusOr<TreeVersion> version = TreeVersion::Open(TreeOf(number));
    if (CurrentNumber() == number) return version;
  }
}

absl::Status DeployFolder::MakeCurrent(uint64_t number) const {
  return ReplaceLink(tree(), TreeOf(number).lexically_relative(path_));
}

absl::StatusOr<Fd> DeployFolder::Lock() const {
  RETURN_IF_ERROR(MakeFolders(versions()));
  return LockFile(path_ / "lock", LOCK_EX);
}

absl::StatusOr<Fd> DeployFolder::TryLock() const {
  return LockFile(path_ / "lock", LOCK_EX | LOCK_NB, O_RDWR);
}

absl::StatusOr<DeployFolder> DeployStore::Folder(const std::string& deploy) const {
  if (IsPlainRelativePath(deploy) && !absl::StrContains(deploy, '/')) {
    return DeployFolder(root_ / deploy);
  }
  return absl::InvalidArgumentError("cannot deploy '" + deploy + "': not a valid folder name");
}

std::vector<DeployFolder> DeployStore::List() const {
  const std::vector<Path> paths = ListFolder(root_);
  return {paths.begin(), paths.end()};
}

absl::StatusOr<v1::FindProgramResponse> DeployStore::FindProgram(const std::string& name) const {
  v1::FindProgramResponse response;
  absl::Status unreadable;
  for (const DeployFolder& folder : List()) {
    if (folder.path().filename().string().starts_with('.')) continue;
    const absl::StatusOr<TreeVersion> version = folder.OpenCurrent();
    unreadable.Update(version.status());
    if (!version.ok()) continue;
    std::vector<v1::DeployedProgram> by_path;
    std::vector<v1::DeployedProgram> by_file_name;
    for (const TreeVersion::Item& item : version->items()) {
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
