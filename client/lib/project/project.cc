#include "client/lib/project/project.h"

#include <re2/re2.h>

#include <set>
#include "base/text.h"
#include "client/lib/project/settings_file.h"

namespace jdbg {
namespace {

bool DeclaresProject(const Path& cmake_lists) {
  static const LazyRE2 kCall = {R"((?i)^\s*project\s*\()"};
  for (const std::string& line : SplitLines(ReadFile(cmake_lists).value_or(""))) {
    if (RE2::PartialMatch(line, *kCall)) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<std::optional<Project>> FindProject(const Path& start) {
  std::optional<Project> nearest;
  for (Path folder = start; folder.has_filename(); folder = folder.parent_path()) {
    Project project{.root = folder};
    if (IsFile(folder / "jdbg.toml")) {
      RETURN_IF_ERROR(ReadSettings(folder / "jdbg.toml", project));
      return nearest && project.build.command.empty() ? nearest : project;
    }
    if (!nearest && DeclaresProject(folder / "CMakeLists.txt")) nearest = project;
  }
  return nearest;
}

Path FindMakefile(const Path& folder) {
  for (const char* name : {"GNUmakefile", "makefile", "Makefile"}) {
    if (IsFile(folder / name)) return folder / name;
  }
  return {};
}

std::vector<Path> ListNeighbours(const Path& makefile) {
  static const LazyRE2 kUpwards = {R"(((?:\.\./)+\w[\w.+-]*))", RE2::Latin1};
  static const LazyRE2 kInclude = {R"(\s*#\s*include.*)", RE2::Latin1};
  static const LazyRE2 kSource = {R"(\.(c|cc|cpp|cxx|cu|h|hpp|cuh))"};
  std::string text = ReadFile(makefile).value_or("");
  for (const Path& file : ListFolder(makefile.parent_path())) {
    if (!RE2::FullMatch(file.extension().native(), *kSource)) continue;
    for (const std::string& line : SplitLines(ReadFile(file).value_or(""))) {
      if (RE2::FullMatch(line, *kInclude)) text += "\n" + line;
    }
  }
  std::set<Path> neighbours;
  std::string relative;
  for (re2::StringPiece rest = text; RE2::FindAndConsume(&rest, *kUpwards, &relative);) {
    const Path path = (makefile.parent_path() / relative).lexically_normal();
    if (!makefile.native().starts_with((path / "").native()) && (IsFile(path) || IsFolder(path)))
      neighbours.insert(path);
  }
  return {neighbours.begin(), neighbours.end()};
}

std::vector<Path> ListCudaFiles(const Path& folder) {
  std::vector<Path> files = ListFolder(folder);
  std::erase_if(files, [](const Path& file) { return file.extension() != ".cu" || !IsFile(file); });
  return files;
}

}  // namespace jdbg
