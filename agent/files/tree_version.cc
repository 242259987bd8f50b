#include "agent/files/tree_version.h"

#include <algorithm>

namespace jdbg::agent {
namespace {

constexpr uint32_t kRecordFormat = 1;

}  // namespace

absl::StatusOr<TreeVersion> TreeVersion::Open(const Path& tree) {
  TreeVersion version;
  version.tree_ = tree;
  const Path file = RecordOf(tree);
  const absl::StatusOr<std::string> bytes = ReadFile(file);
  if (absl::IsNotFound(bytes.status())) return version;
  RETURN_IF_ERROR(bytes.status());
  if (!version.record_.ParseFromString(*bytes)) {
    return absl::FailedPreconditionError(file.string() +
                                         " is damaged\nDelete it, then deploy again.");
  }
  if (version.record_.format_version() > kRecordFormat) {
    return absl::FailedPreconditionError(
        file.string() + " was written by a newer agent\nUpgrade jdbg, then run `jdbg target add`.");
  }
  return version;
}

absl::Status TreeVersion::WriteRecord(const Path& tree, v1::DeployRecord record) {
  record.set_format_version(kRecordFormat);
  std::sort(record.mutable_items()->pointer_begin(), record.mutable_items()->pointer_end(),
            [](const Item* a, const Item* b) { return a->entry().path() < b->entry().path(); });
  return WriteFileAtomically(RecordOf(tree), record.SerializeAsString());
}

const TreeVersion::Item* TreeVersion::Find(const std::string& path) const {
  const auto found = std::partition_point(
      items().begin(), items().end(), [&](const Item& item) { return item.entry().path() < path; });
  return found != items().end() && found->entry().path() == path ? &*found : nullptr;
}

bool TreeVersion::IsIntact(const Item& item) const {
  const v1::FileEntry& entry = item.entry();
  const struct stat facts = Examine(At(entry.path()));
  if (entry.kind() == v1::FileEntry::KIND_FOLDER) return S_ISDIR(facts.st_mode);
  if (entry.kind() == v1::FileEntry::KIND_SYMLINK) {
    std::error_code no_link;
    return std::filesystem::read_symlink(At(entry.path()), no_link).string() == entry.link_target();
  }
  return S_ISREG(facts.st_mode) && (facts.st_mode & ACCESSPERMS) == (entry.mode() & ACCESSPERMS) &&
         static_cast<uint64_t>(facts.st_size) == entry.size() &&
         ModifiedNanoseconds(facts) == item.modified_nanoseconds();
}

}  // namespace jdbg::agent
