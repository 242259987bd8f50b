#include "client/lib/build/cmake_freshness.h"

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/lib/build/cmake_artifacts.h"
#include "proto/manifest.h"

namespace jdbg {
namespace {

constexpr const char* kSharedRecord = "jdbg-shared-results.txt";
// Lists another build's files while they wait beside their places, so a killed build loses none.
constexpr const char* kAsideRecord = "jdbg-aside.txt";
constexpr const char* kAsideSuffix = ".jdbg-aside";

// Whether the record had another text. One that is missing counts as empty.
absl::StatusOr<bool> UpdateRecord(const Path& record, const std::string& text) {
  if (ReadFile(record).value_or("") == text) return false;
  RETURN_IF_ERROR(ReplaceFile(record, text));
  return true;
}

// The project's other builds, and the user's own, write to such a file too.
bool IsShared(const Path& artifact) {
  return !absl::StrContains(artifact.native(), "/.jdbg/build/");
}

std::string VersionOf(const Path& file) { return DescribeVersion(file, Lstat(file)); }

absl::Status Rename(const std::string& from, const std::string& to) {
  return rename(from.c_str(), to.c_str()) == 0 ? absl::OkStatus() : ErrnoError("move " + from);
}

bool IsForeign(const Path& artifact, const std::string& shared_record) {
  return IsShared(artifact) && !absl::StrContains(shared_record, VersionOf(artifact));
}

}  // namespace

absl::Status RemoveStaleResults(const BuildRequest& request, const Path& folder,
                                const std::string& data_stamp) {
  // Other targets than those asked for would still be deployed.
  const std::string only = absl::StrJoin(request.project.build.only, "\n");
  ASSIGN_OR_RETURN(const bool has_other_targets, UpdateRecord(folder / "jdbg-only.txt", only));
  // file(GLOB) and file(COPY) run only in a configure step, and POST_BUILD commands only in a link.
  const bool is_first = !IsFile(folder / "jdbg-data.txt");
  ASSIGN_OR_RETURN(const bool has_other_data, UpdateRecord(folder / "jdbg-data.txt", data_stamp));
  if (has_other_data && !is_first) {
    std::error_code no_cache;
    last_write_time(folder / "CMakeCache.txt", std::filesystem::file_time_type::clock::now(),
                    no_cache);
  }
  const std::string ours = ReadFile(folder / kSharedRecord).value_or("");
  ASSIGN_OR_RETURN(const std::vector<Path> artifacts, ListArtifacts(folder, true));
  for (const Path& artifact : artifacts) {
    const bool is_program = artifact.extension() != ".a" && !HasLibraryName(artifact);
    if (IsForeign(artifact, ours)) {
      const std::string aside = ReadFile(folder / kAsideRecord).value_or("");
      RETURN_IF_ERROR(ReplaceFile(folder / kAsideRecord, aside + artifact.string() + '\0'));
      RETURN_IF_ERROR(Rename(artifact, artifact.string() + kAsideSuffix));
    } else if ((has_other_targets && !only.empty() && artifact.extension() != ".a") ||
               (has_other_data && is_program)) {
      RETURN_IF_ERROR(RemoveTree(artifact));
    }
  }
  return absl::OkStatus();
}

absl::Status RecordResults(const BuildRequest& request, const Path& folder) {
  ASSIGN_OR_RETURN(const std::vector<Path> artifacts, ListArtifacts(folder, true));
  std::string versions;
  for (const Path& artifact : artifacts) {
    if (IsShared(artifact)) versions += VersionOf(artifact);
  }
  RETURN_IF_ERROR(UpdateRecord(folder / kSharedRecord, versions).status());
  const std::vector<std::string> moved =
      absl::StrSplit(ReadFile(folder / kAsideRecord).value_or(""), '\0', absl::SkipEmpty());
  for (const std::string& artifact : moved) {
    const mode_t mode = Lstat(artifact + kAsideSuffix).st_mode;
    if (mode != 0 && Lstat(artifact).st_mode == 0) {
      RETURN_IF_ERROR(Rename(artifact + kAsideSuffix, artifact));
    } else if (mode != 0) {
      RETURN_IF_ERROR(RemoveTree(artifact + kAsideSuffix));
      if (S_ISREG(mode))
        request.job().Tell("replaced " + artifact +
                           ", since the project has every build write there");
    }
  }
  return RemoveTree(folder / kAsideRecord);
}

absl::StatusOr<std::vector<Path>> ListOwnResults(const Path& folder) {
  const std::string ours = ReadFile(folder / kSharedRecord).value_or("");
  ASSIGN_OR_RETURN(std::vector<Path> artifacts, ListArtifacts(folder));
  std::erase_if(artifacts, [&](const Path& artifact) { return IsForeign(artifact, ours); });
  return artifacts;
}

}  // namespace jdbg
