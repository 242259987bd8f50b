#include "client/lib/build/cmake_artifacts.h"

#include <nlohmann/json.hpp>
#include <set>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace jdbg {
namespace {

constexpr const char* kApiFolder = ".cmake/api/v1";

nlohmann::json ReadJson(const Path& file) {
  return nlohmann::json::parse(ReadFile(file).value_or(""));
}

// libfoo.so names libfoo.so.1, which names libfoo.so.1.2. The loader needs all three.
void AddWithLinks(Path path, std::set<Path>& artifacts) {
  while (IsFile(path) && artifacts.insert(path).second && std::filesystem::is_symlink(path)) {
    path = (path.parent_path() / std::filesystem::read_symlink(path)).lexically_normal();
  }
}

std::set<Path> ReadReply(const Path& build_folder, bool with_static_libraries) {
  const Path reply = build_folder / kApiFolder / "reply";
  // The last in order of name is the newest.
  Path index;
  for (const Path& file : ListFolder(reply)) {
    if (absl::StartsWith(file.filename().string(), "index-")) index = file;
  }
  const auto follow = [&](const nlohmann::json& reference) {
    return ReadJson(reply / reference.at("jsonFile").get<std::string>());
  };
  const nlohmann::json model = follow(ReadJson(index).at("reply").at("codemodel-v2"));
  std::set<Path> artifacts;
  for (const nlohmann::json& reference : model.at("configurations").at(0).at("targets")) {
    const nlohmann::json target = follow(reference);
    const std::string type = target.at("type");
    if (type != "EXECUTABLE" && type != "SHARED_LIBRARY" && type != "MODULE_LIBRARY" &&
        (type != "STATIC_LIBRARY" || !with_static_libraries))
      continue;
    for (const nlohmann::json& artifact : target.at("artifacts")) {
      AddWithLinks((build_folder / artifact.at("path").get<std::string>()).lexically_normal(),
                   artifacts);
    }
  }
  return artifacts;
}

}  // namespace

absl::Status RequestArtifactList(const Path& build_folder) {
  RETURN_IF_ERROR(MakeFolders(build_folder / kApiFolder / "query"));
  return WriteFileAtomically(build_folder / kApiFolder / "query/codemodel-v2", "");
}

absl::StatusOr<std::vector<Path>> ListArtifacts(const Path& build_folder,
                                                bool with_static_libraries) {
  try {
    const std::set<Path> artifacts = ReadReply(build_folder, with_static_libraries);
    return std::vector(artifacts.begin(), artifacts.end());
  } catch (const nlohmann::json::exception&) {
    return absl::FailedPreconditionError(
        absl::StrCat("CMake did not list what it built\nUse CMake 3.18 or newer, delete ",
                     build_folder.string(), " and build again."));
  }
}

}  // namespace jdbg
