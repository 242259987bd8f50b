#include "agent/files/manifest_check.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "proto/protocol.h"

namespace jdbg::agent {
namespace {

absl::Status Refuse(absl::string_view path, absl::string_view reason) {
  return absl::InvalidArgumentError(absl::StrCat("cannot deploy '", path, "': ", reason));
}

}  // namespace

absl::Status CheckManifest(const v1::Manifest& manifest) {
  if (manifest.entries_size() > kMaxDeployEntries) {
    return Refuse(manifest.deploy(), absl::StrCat("more than ", kMaxDeployEntries, " entries"));
  }
  absl::string_view previous;
  for (const v1::FileEntry& entry : manifest.entries()) {
    if (!IsPlainRelativePath(entry.path())) {
      return Refuse(entry.path(), "not a path inside the deploy");
    }
    if (!v1::FileEntry::Kind_IsValid(entry.kind()) ||
        entry.kind() == v1::FileEntry::KIND_UNSPECIFIED) {
      return Refuse(entry.path(), "an unknown kind of file");
    }
    if (entry.path() <= previous) return Refuse(entry.path(), "listed twice, or out of order");
    previous = entry.path();
  }
  // So no write can pass through a symbolic link.
  for (const v1::FileEntry& entry : manifest.entries()) {
    const absl::string_view parent = ParentOf(entry.path());
    const v1::FileEntry* const listed = FindEntry(manifest, parent);
    if (!parent.empty() && (listed == nullptr || listed->kind() != v1::FileEntry::KIND_FOLDER)) {
      return Refuse(entry.path(), "its folder is not listed");
    }
  }
  return absl::OkStatus();
}

const v1::FileEntry* FindEntry(const v1::Manifest& manifest, absl::string_view path) {
  const auto& entries = manifest.entries();
  const auto found = std::partition_point(entries.begin(), entries.end(),
                                          [&](const auto& entry) { return entry.path() < path; });
  return found != entries.end() && found->path() == path ? &*found : nullptr;
}

absl::string_view ParentOf(absl::string_view path) {
  const size_t slash = path.rfind('/');
  return path.substr(0, slash == absl::string_view::npos ? 0 : slash);
}

}  // namespace jdbg::agent
