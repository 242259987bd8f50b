#include "client/lib/build/build_results.h"

#include <re2/re2.h>
#include <set>

#include "absl/strings/str_cat.h"
#include "base/elf_image.h"
#include "client/lib/build/profiles.h"
#include "proto/manifest.h"

namespace jdbg {
namespace {

bool IsBelow(const Path& path, const Path& folder) {
  return CommonFolder(folder, {path}) == folder;
}

bool IsBuiltProgram(const Path& path) {
  return IsExecutableFile(path) && !HasLibraryName(path) && ElfImage::Open(path).ok();
}

bool IsDependencys(const Path& relative) {
  static const LazyRE2 kVendored = {
      "(?i)(^|/)(_?deps|(third|3rd)[-_]?party|extern(als?)?|vendor|submodules)/", RE2::Latin1};
  return RE2::PartialMatch(relative.native(), *kVendored);
}

bool IsForBuilding(const Path& path) {
  static const LazyRE2 kPattern = {kOnlyForBuilding, RE2::Latin1};
  return RE2::PartialMatch(path.filename().native(), *kPattern);
}

class ResultPicker {
 public:
  ResultPicker(const CmakeResults& results, const Job& job) : results_(results), job_(job) {}

  absl::StatusOr<std::vector<Root>> Run() {
    RETURN_IF_ERROR(AddInstalled());
    const std::vector<Path>& artifacts = results_.artifacts;
    std::vector<Path> programs;
    std::ranges::copy_if(artifacts, std::back_inserter(programs), [&](const Path& path) {
      return IsBuiltProgram(path) && !IsDependencys(path.lexically_relative(results_.build_folder));
    });
    const auto is_installed = [&](const Path& path) {
      return installed_.contains(path.filename());
    };
    if (programs.empty() ? std::ranges::any_of(artifacts, is_installed)
                         : std::ranges::any_of(programs, is_installed))
      return roots_;
    // They keep their places relative to one another, since they find libraries that way. A project
    // may put them outside the build folder.
    top_ = CommonFolder(results_.build_folder, artifacts);
    for (const Path& path : artifacts) {
      if (!IsBuiltProgram(path) || !is_installed(path)) Add(path, path);
    }
    std::set<Path> folders;
    for (const Path& program : programs) folders.insert(program.parent_path());
    for (const Path& folder : folders) {
      if (!IsFile(folder / "CMakeLists.txt")) AddDataFiles(folder);
    }
    return roots_;
  }

 private:
  absl::Status AddInstalled() {
    for (const Path& top : ListFolder(results_.stage)) {
      if (top.filename() != kInstallFolder || !S_ISDIR(Lstat(top).st_mode)) {
        job_.Warn(absl::StrCat("what the project installs under /", top.filename().string(),
                               " is not deployed\nGive install() a relative DESTINATION."));
        continue;
      }
      for (const Path& path : ListFolder(top)) roots_.push_back({path, path.filename()});
    }
    ASSIGN_OR_RETURN(const FileSet files, FileSet::List(roots_));
    for (const auto& [path, item] : files.items()) {
      taken_.insert(path);
      if (MayBeCode(item.entry)) installed_.insert(Path(path).filename());
    }
    return absl::OkStatus();
  }

  void Add(const Path& source, const Path& place, bool is_shallow = false) {
    const Path destination = place.lexically_relative(top_);
    if (taken_.insert(destination).second)
      roots_.push_back({.source = source, .destination = destination, .is_shallow = is_shallow});
  }

  void AddDataFiles(const Path& folder) {
    static const LazyRE2 kCmakes = {
        R"(_deps|Testing|Makefile|CMakeCache\.txt|DartConfiguration\.tcl|compile_commands\.json|)"
        R"(install_manifest.*|jdbg-.*|.*_autogen|.*\.(cmake|pc|c|cc|cpp|cxx))",
        RE2::Latin1};
    for (const Path& path : ListFolder(folder)) {
      // A program that is no artifact is left from a target that is gone.
      if (IsForBuilding(path) || RE2::FullMatch(path.filename().native(), *kCmakes) ||
          IsBuiltProgram(path) || IsFile(path / "cmake_install.cmake"))
        continue;
      std::error_code dangling;
      const Path real = std::filesystem::canonical(path, dangling);
      const mode_t mode = Lstat(path).st_mode;
      if (S_ISDIR(mode)) {
        if (ListFolder(path).empty()) Add(path, path, /*is_shallow=*/true);
        AddDataFiles(path);
      } else if (S_ISREG(mode) || (S_ISLNK(mode) && (results_.is_from_board || dangling ||
                                                     real.parent_path() == folder))) {
        Add(path, path);
      } else if (S_ISLNK(mode) && !IsBelow(results_.build_folder, real)) {
        // As for data in the source folder, which the board does not have.
        Add(real, path);
      }
    }
  }

  const CmakeResults& results_;
  const Job& job_;
  std::vector<Root> roots_;
  // By destination.
  std::set<Path> taken_;
  // The names of programs and libraries.
  std::set<Path> installed_;
  Path top_;
};

}  // namespace

Path CommonFolder(Path folder, const std::vector<Path>& paths) {
  for (const Path& path : paths) {
    while (*path.lexically_relative(folder).begin() == "..") folder = folder.parent_path();
  }
  return folder;
}

absl::StatusOr<std::vector<Root>> ChooseCmakeResults(const CmakeResults& results, const Job& job) {
  return ResultPicker(results, job).Run();
}

std::vector<Root> ListMadeFiles(const Path& folder,
                                const std::function<bool(const Path&)>& is_source) {
  std::vector<Root> roots;
  std::error_code gone;
  for (std::filesystem::recursive_directory_iterator entry(folder, gone);
       entry != decltype(entry)(); ++entry) {
    const Path place = entry->path().lexically_relative(folder);
    if (IsForBuilding(place)) {
      entry.disable_recursion_pending();
    } else if (!S_ISDIR(Lstat(entry->path()).st_mode) && !is_source(place)) {
      roots.push_back({entry->path(), place});
    }
  }
  return roots;
}

}  // namespace jdbg
