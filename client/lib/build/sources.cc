#include "client/lib/build/sources.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/elf_image.h"
#include "base/text.h"
#include "client/lib/build/git_files.h"
#include "client/lib/deploy/checkout.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

constexpr size_t kMaxLeftOutNamed = 5;

// No user would miss these.
bool IsToolsOwn(const Path& path, const struct stat& facts) {
  const std::string name = path.filename();
  if (name == ".git" || name == ".jdbg") return true;
  if (S_ISDIR(facts.st_mode)) {
    return name == "__pycache__" || IsFile(path / "CMakeCache.txt") ||
           (IsFile(path / "report.json") && IsFile(path / "junit.xml") &&
            IsFile(path / ".gitignore"));
  }
  return name.ends_with('~') || name.ends_with(".swp") || name.starts_with(".#") ||
         name == "compile_commands.json";
}

bool IsCompiled(const Path& path, const struct stat& facts) {
  return S_ISREG(facts.st_mode) &&
         (path.extension() == ".o" ||
          ((facts.st_mode & S_IXUSR) != 0 && !path.has_extension() && ElfImage::Open(path).ok()));
}

bool IsInside(const Path& path, const Path& folder) {
  return (path / "").native().starts_with((folder / "").native());
}

class SourceWalk {
 public:
  SourceWalk(const Project& project, SourceUse use)
      : project_(project), use_(use), real_root_(std::filesystem::weakly_canonical(project.root)) {}

  absl::StatusOr<Sources> Run() {
    RETURN_IF_ERROR(AddFolder(real_root_, "", {}, !FindGitRoot(real_root_).empty()));
    for (const std::string& extra : project_.build.extra_files) {
      std::error_code missing;
      const Path source = std::filesystem::canonical(real_root_ / extra, missing);
      if (missing) {
        return absl::NotFoundError("jdbg.toml lists '" + extra +
                                   "' in extra_files, which is not there\nCheck that path.");
      }
      std::erase_if(sources_.roots,
                    [&](const Root& root) { return IsInside(root.destination, extra); });
      std::erase_if(sources_.left_out,
                    [&](const std::string& path) { return IsInside(path, extra); });
      RETURN_IF_ERROR(Add(source, extra, {.is_listed = true}));
    }
    return std::move(sources_);
  }

 private:
  // What holds for a folder and all below it.
  struct Scope {
    bool is_known_to_git = false;
    // The project's own rules cannot speak of it, so no hidden file is sent.
    bool is_behind_link = false;
    // Nothing is left out.
    bool is_listed = false;
  };

  // `is_new_to_git`: git has rules for this folder, and has not been asked about it.
  absl::Status AddFolder(const Path& folder, const Path& place, Scope scope, bool is_new_to_git) {
    const std::vector<Path> entries = ListFolder(folder);
    const auto has = [&](const char* name) {
      return std::ranges::binary_search(entries, folder / name);
    };
    if (!scope.is_listed &&
        (is_new_to_git || has(".git") || (!scope.is_known_to_git && has(".gitignore")))) {
      ASSIGN_OR_RETURN(const std::set<std::string> ignored, ListIgnoredByGit(folder));
      for (const std::string& path : ignored) ignored_.insert(place / path);
      scope.is_known_to_git = true;
    }
    open_folders_.push_back(folder);
    for (const Path& path : entries) RETURN_IF_ERROR(Add(path, place / path.filename(), scope));
    open_folders_.pop_back();
    return absl::OkStatus();
  }

  bool IsLeftOut(const Path& path, const Path& place, const struct stat& facts,
                 const Scope& scope) const {
    if (!S_ISREG(facts.st_mode) && !S_ISLNK(facts.st_mode) && !S_ISDIR(facts.st_mode)) return true;
    if (scope.is_listed) return false;
    if (ignored_.contains(place) ||
        (scope.is_behind_link && place.filename().native().starts_with('.')))
      return true;
    if (S_ISDIR(facts.st_mode)) {
      return IsFile(path / "COLCON_IGNORE") ||
             (place.filename().native().starts_with('.') && !HasFilesTrackedByGit(path));
    }
    return use_ == SourceUse::kBuild && IsCompiled(path, facts);
  }

  // Empty for a link that works as it is on the board, or nowhere.
  Path TargetToFollow(const Path& link, const Path& place) const {
    static const LazyRE2 kSystemFolder = {"/(bin|dev|etc|lib.*|opt|proc|run|sbin|sys|usr)(/.*)?",
                                          RE2::Latin1};
    std::error_code dangling;
    const Path target = std::filesystem::canonical(link, dangling);
    const Path written = ReadLink(link);
    const bool stays_inside = written.is_relative() &&
                              *(place.parent_path() / written).lexically_normal().begin() != "..";
    const bool is_systems = written.is_absolute() && !IsInside(target, real_root_) &&
                            RE2::FullMatch(target.native(), *kSystemFolder);
    return stays_inside || is_systems ? Path() : target;
  }

  absl::Status Add(Path path, const Path& place, const Scope& scope) {
    struct stat facts = Lstat(path);
    const Path target = S_ISLNK(facts.st_mode) ? TargetToFollow(path, place) : Path();
    if (scope.is_listed ? path.filename() == ".jdbg" : IsToolsOwn(path, facts))
      return absl::OkStatus();
    if (!target.empty()) facts = Lstat(path = target);
    const bool is_loop =
        !target.empty() && std::ranges::any_of(open_folders_, [&](const Path& open) {
          return IsInside(open, target);
        });
    if (is_loop || IsLeftOut(path, place, facts, scope)) {
      sources_.left_out.push_back(place);
      return absl::OkStatus();
    }
    if (sources_.roots.size() == kMaxDeployEntries) {
      return absl::OutOfRangeError(
          absl::StrCat(project_.root.string(), " has over ", kMaxDeployEntries,
                       " files\nList the folders that the board does not need in .gitignore."));
    }
    sources_.roots.push_back(
        {.source = path, .destination = place, .is_shallow = S_ISDIR(facts.st_mode)});
    if (!S_ISDIR(facts.st_mode)) return absl::OkStatus();
    if (target.empty()) return AddFolder(path, place, scope, false);
    return AddFolder(path, place,
                     {.is_behind_link = !IsInside(path, real_root_), .is_listed = scope.is_listed},
                     !FindGitRoot(path).empty());
  }

  const Project& project_;
  const SourceUse use_;
  const Path real_root_;
  std::set<std::string> ignored_;
  std::vector<Path> open_folders_;
  Sources sources_;
};

}  // namespace

absl::StatusOr<Sources> ListSources(const Project& project, SourceUse use) {
  if (project.lone_file.empty() || project.is_makefile()) return SourceWalk(project, use).Run();
  Sources sources;
  const std::set<Path> extensions = {".cu", ".cuh", ".h", ".hpp", ".inl"};
  for (const Path& file : ListFolder(project.root)) {
    if (extensions.contains(file.extension()) && IsFile(file)) {
      sources.roots.push_back({std::filesystem::canonical(file), file.filename()});
    }
  }
  return sources;
}

std::string DescribeLeftOut(const Path& project_root, const std::vector<std::string>& left_out) {
  if (left_out.empty()) return "";
  const size_t named = std::min(left_out.size(), kMaxLeftOutNamed);
  std::string names =
      absl::StrJoin(left_out.begin(), left_out.begin() + static_cast<int>(named), ", ");
  if (named < left_out.size()) {
    constexpr const char* kList = ".jdbg/not-sent.txt";
    ReplaceFile(project_root / kList, absl::StrJoin(left_out, "\n") + "\n").IgnoreError();
    absl::StrAppend(&names, " and ", left_out.size() - named, " more, listed in ", kList);
  }
  return Printable(absl::StrCat(
      "not sent to the board: ", names,
      "\nThat is what git or colcon ignores, and what is hidden or compiled. List what the board "
      "needs in extra_files, under [build] in jdbg.toml."));
}

}  // namespace jdbg
