#include "client/lib/build/cmake_freshness.h"

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "client/lib/build/cmake_artifacts.h"
#include "proto/manifest.h"

namespace jdbg {
namespace {

constexpr const char* kSharedRecord = "jdbg-shared-results.txt";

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
    const bool is_foreign = IsShared(artifact) && !absl::StrContains(ours, VersionOf(artifact));
    if (is_foreign && S_ISREG(Lstat(artifact).st_mode)) {
      request.job().Tell("replacing " + artifact.string() +
                         ", since the project has every build write there");
    }
    const bool is_program = artifact.extension() != ".a" && !HasLibraryName(artifact);
    if (is_foreign || (has_other_targets && !only.empty() && artifact.extension() != ".a") ||
        (has_other_data && is_program))
      RETURN_IF_ERROR(RemoveTree(artifact));
  }
  return absl::OkStatus();
}

absl::Status RecordResults(const Path& folder) {
  ASSIGN_OR_RETURN(const std::vector<Path> artifacts, ListArtifacts(folder, true));
  std::string versions;
  for (const Path& artifact : artifacts) {
    if (IsShared(artifact)) versions += VersionOf(artifact);
  }
  return UpdateRecord(folder / kSharedRecord, versions).status();
}

}  // namespace jdbg
