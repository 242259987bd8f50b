#include "agent/files/build.h"

#include <algorithm>
#include <functional>
#include <random>
#include <set>

#include "agent/files/manifest_check.h"

namespace jdbg::agent {
namespace {

constexpr uint32_t kRecordFormat = 2;

}  // namespace

Build::Build(v1::DeployRecord record, uint64_t id) : id_(id), record_(std::move(record)) {
  record_.set_format_version(kRecordFormat);
  auto& items = *record_.mutable_items();
  std::sort(items.pointer_begin(), items.pointer_end(), [](const BuildItem* a, const BuildItem* b) {
    return a->entry().path() < b->entry().path();
  });
  std::set<absl::string_view> folders = {""};
  int kept = 0;
  for (int index = 0; index < items.size(); ++index) {
    const v1::FileEntry& entry = items[index].entry();
    if (!folders.contains(ParentOf(entry.path()))) continue;
    if (entry.kind() == v1::FileEntry::KIND_FOLDER) folders.insert(entry.path());
    items.SwapElements(kept++, index);
  }
  items.DeleteSubrange(kept, items.size() - kept);
}

uint64_t Build::NewId() {
  std::random_device random;
  return std::uniform_int_distribution<uint64_t>(100'000'000'000, 999'999'999'999)(random);
}

absl::StatusOr<Build> Build::Read(const Path& file, uint64_t id) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file));
  Build build;
  build.id_ = id;
  if (!build.record_.ParseFromString(bytes)) {
    return absl::FailedPreconditionError(file.string() +
                                         " is damaged\nDelete it, then deploy again.");
  }
  if (build.record_.format_version() > kRecordFormat) {
    return absl::FailedPreconditionError(
        file.string() + " was written by a newer agent\nUpgrade jdbg, then run `jdbg target add`.");
  }
  return build;
}

absl::Status Build::Save(const Path& file) const {
  return WriteFileAtomically(file, record_.SerializeAsString());
}

const BuildItem* Build::Find(absl::string_view path) const {
  const auto found = std::partition_point(
      items().begin(), items().end(), [&](const auto& item) { return item.entry().path() < path; });
  return found != items().end() && found->entry().path() == path ? &*found : nullptr;
}

bool Build::Has(const BuildItem& item) const {
  const BuildItem* const own = Find(item.entry().path());
  return own != nullptr && own->build() == item.build();
}

bool Build::HasAll(const Build& other) const {
  return id_ == other.id_ || std::ranges::all_of(other.items(), std::bind_front(&Build::Has, this));
}

const v1::Provenance* Build::FindProvenance(const std::string& origin,
                                            const std::string& checkout_id) const {
  for (const v1::Provenance& provenance : record_.provenances()) {
    if (provenance.origin() != origin) continue;
    if (checkout_id.empty() || provenance.sender().id() == checkout_id) return &provenance;
  }
  return nullptr;
}

std::string Build::sender() const {
  return record_.provenances().empty() ? "" : record_.provenances(0).sender().id();
}

}  // namespace jdbg::agent
