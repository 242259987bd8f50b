#include "agent/files/tree_version.h"

#include <algorithm>

#include "proto/manifest.h"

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
  const Path place = At(entry.path());
  return IsUnchanged(place, entry, item.modified_nanoseconds()) &&
         (entry.kind() != v1::FileEntry::KIND_FILE ||
          (Examine(place).st_mode & ACCESSPERMS) == (entry.mode() & ACCESSPERMS));
}

}  // namespace jdbg::agent
