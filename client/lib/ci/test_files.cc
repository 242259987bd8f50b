#include "client/lib/ci/test_files.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "client/lib/build/sources.h"
#include "proto/protocol.h"

namespace jdbg::ci {
namespace {

// Adds the files and empty folders under `folder`.
void AddBuilt(const Path& project_root, const Path& folder, std::vector<Root>& roots) {
  static const LazyRE2 kOnlyForTheBuild = {
      R"(CMakeFiles|LastTest\.log.*|\.cmake|\.git|\.ninja_.*|.*-subbuild|compile_commands\.json|jdbg-.*\.(txt|log)|)"
      R"(.*(\.o|\.a|\.ninja|_(include|tests)\.cmake))",
      RE2::Latin1};
  const size_t before = roots.size();
  const auto add = [&](const Path& path) {
    roots.push_back({path, path.lexically_relative(project_root), std::string(kBuildOrigin),
                     /*is_shallow=*/S_ISDIR(Lstat(path).st_mode)});
  };
  for (const Path& path : ListFolder(folder)) {
    const mode_t mode = Lstat(path).st_mode;
    if (RE2::FullMatch(path.filename().string(), *kOnlyForTheBuild)) continue;
    if (S_ISDIR(mode)) AddBuilt(project_root, path, roots);
    if (S_ISREG(mode) || S_ISLNK(mode)) add(path);
  }
  if (roots.size() == before) add(folder);
}

}  // namespace

absl::StatusOr<Sources> ListDataFiles(const Project& project, const Path& results_folder) {
  Project with_paths = project;
  for (const std::string& listed : project.deploy_paths) {
    const Path path = (Path(listed) / "").lexically_normal().parent_path();
    std::error_code missing;
    if (IsPlainRelativePath(path.string()) && exists(project.root / path, missing))
      with_paths.build.extra_files.push_back(path);
  }
  ASSIGN_OR_RETURN(Sources sources, ListSources(with_paths, SourceUse::kTests));
  const auto is_result = [&](const Path& path) {
    return results_folder != project.root &&
           (project.root / path / "").native().starts_with((results_folder / "").native());
  };
  std::erase_if(sources.roots, [&](const Root& root) { return is_result(root.destination); });
  std::erase_if(sources.left_out, is_result);
  for (Root& root : sources.roots) root.origin = absl::StrCat(kBuildOrigin, "/data");
  return sources;
}

std::vector<Root> ListBuiltFiles(const Path& project_root, const Path& build_folder) {
  std::vector<Root> roots;
  AddBuilt(project_root, build_folder, roots);
  return roots;
}

std::vector<Root> ListToolFiles(const Path& project_root, const Path& program) {
  Path build_folder = program;
  while (build_folder.has_relative_path() &&
         build_folder.parent_path() != project_root / ".jdbg/build") {
    build_folder = build_folder.parent_path();
  }
  std::vector<Root> roots;
  if (build_folder.has_relative_path()) roots = ListBuiltFiles(project_root, build_folder);
  std::erase_if(roots, [](const Root& root) { return !HasLibraryName(root.source); });
  const Path inside = program.lexically_relative(project_root);
  roots.push_back({program, IsPlainRelativePath(inside.string()) ? inside : program.filename(),
                   std::string(kBuildOrigin)});
  return roots;
}

}  // namespace jdbg::ci
