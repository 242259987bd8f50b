#include "client/build/sources.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "base/elf_image.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

bool IsLeftOut(const Path& path, const struct stat& facts) {
  const std::string name = path.filename();
  if (S_ISDIR(facts.st_mode)) {
    return name.starts_with('.') || name == "__pycache__" || IsFile(path / "CMakeCache.txt") ||
           IsFile(path / "COLCON_IGNORE");
  }
  if (!S_ISREG(facts.st_mode) && !S_ISLNK(facts.st_mode)) return true;
  const bool is_editors = name.ends_with('~') || name.ends_with(".swp") || name.starts_with(".#");
  if (is_editors || name.ends_with(".o") || name == "compile_commands.json") return true;
  return (facts.st_mode & S_IXUSR) != 0 && !path.has_extension() && ElfImage::Open(path).ok();
}

absl::Status AddFolder(const Path& root, const Path& folder, std::vector<Path>& sources) {
  for (const Path& path : ListFolder(root / folder)) {
    const struct stat facts = Examine(path);
    if (IsLeftOut(path, facts)) continue;
    if (S_ISDIR(facts.st_mode)) {
      RETURN_IF_ERROR(AddFolder(root, folder / path.filename(), sources));
    } else if (sources.size() == kMaxDeployEntries) {
      return absl::OutOfRangeError(absl::StrCat(root.string(), " has over ", kMaxDeployEntries,
                                                " files\nPut an empty file COLCON_IGNORE into each "
                                                "folder that the build does not read."));
    } else {
      sources.push_back(folder / path.filename());
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Path>> ListSources(const Project& project) {
  std::vector<Path> sources;
  if (project.lone_file.empty()) {
    RETURN_IF_ERROR(AddFolder(project.root, "", sources));
    return sources;
  }
  const std::set<Path> extensions = {".cu", ".cuh", ".h", ".hpp", ".inl"};
  for (const Path& file : ListFolder(project.root)) {
    if (extensions.contains(file.extension())) sources.push_back(file.filename());
  }
  return sources;
}

}  // namespace jdbg
