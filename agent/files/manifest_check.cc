#include "agent/files/manifest_check.h"

#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "proto/protocol.h"

namespace jdbg::agent {
namespace {

bool IsFileName(absl::string_view name) {
  return !name.empty() && name != "." && name != ".." && !absl::StrContains(name, '/') &&
         !absl::StrContains(name, '\0');
}

bool StaysInside(absl::string_view path) {
  for (absl::string_view part : absl::StrSplit(path, '/')) {
    if (!IsFileName(part)) return false;
  }
  return true;
}

absl::Status Refuse(absl::string_view path, absl::string_view reason) {
  return absl::InvalidArgumentError(absl::StrCat("cannot deploy '", path, "': ", reason));
}

}  // namespace

absl::Status CheckManifest(const v1::Manifest& manifest) {
  if (!IsFileName(manifest.deploy())) return Refuse(manifest.deploy(), "not a valid folder name");
  if (manifest.entries_size() > kMaxDeployEntries) {
    return Refuse(manifest.deploy(), absl::StrCat("more than ", kMaxDeployEntries, " entries"));
  }
  std::map<std::string, v1::FileEntry::Kind> kinds;
  for (const v1::FileEntry& entry : manifest.entries()) {
    if (!StaysInside(entry.path())) return Refuse(entry.path(), "not a path inside the deploy");
    if (!v1::FileEntry::Kind_IsValid(entry.kind()) ||
        entry.kind() == v1::FileEntry::KIND_UNSPECIFIED) {
      return Refuse(entry.path(), "an unknown kind of file");
    }
    const std::string parent = Path(entry.path()).parent_path();
    const auto listed = kinds.find(parent);
    // So no write can pass through a symbolic link.
    if (!parent.empty() &&
        (listed == kinds.end() || listed->second != v1::FileEntry::KIND_FOLDER)) {
      return Refuse(entry.path(), "its folder is not listed before it");
    }
    if (!kinds.emplace(entry.path(), entry.kind()).second) {
      return Refuse(entry.path(), "listed twice");
    }
  }
  return absl::OkStatus();
}

}  // namespace jdbg::agent
