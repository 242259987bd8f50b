#include "client/lib/build/makefile_build.h"

#include <re2/re2.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "base/digest.h"
#include "client/lib/build/build_results.h"

namespace jdbg {
namespace {

const LazyRE2 kSource = {R"(.*\.(c|cc|cpp|cxx|cu|h|hh|hpp|hxx|cuh|inl))", RE2::Latin1};
const LazyRE2 kRules = {R"(.*\.mk|.*[Mm]akefile.*)", RE2::Latin1};

bool HasName(const Root& root, const LazyRE2& pattern) {
  return RE2::FullMatch(root.destination.filename().native(), *pattern);
}

void AddMatches(const Path& file, const LazyRE2& pattern, std::set<Path>& found) {
  const std::string text = ReadFile(file).value_or("");
  std::string name;
  for (re2::StringPiece rest = text; RE2::FindAndConsume(&rest, *pattern, &name);)
    found.insert(name);
}

}  // namespace

absl::Status MakeFailed() {
  return absl::FailedPreconditionError(
      "the build failed\nFix the first error in the build's output. If a file is missing: make ran "
      "in a copy, "
      "which lacks "
      "what git ignores and most of what is outside this folder. To run it in place, give "
      "jdbg.toml "
      "command = \"make\" under [build], and paths under [deploy].");
}

absl::StatusOr<MakefileBuild> MakefileBuild::Of(const Project& project) {
  MakefileBuild build;
  build.settings_ = project.build;
  build.root_ = project.root;
  static const LazyRE2 kTarget = {R"((?m)^([\w./+-]+)[ \t]*:[^=])", RE2::Latin1};
  AddMatches(project.lone_file, kTarget, build.targets_);
  std::erase_if(build.targets_, [](const Path& path) {
    return HasName({path, path}, kSource) || HasName({path, path}, kRules);
  });
  std::vector<Project> trees = {project};
  for (const Path& neighbour : project.source_roots) trees.push_back({.root = neighbour});
  const Path top = CommonFolder(project.root.parent_path(), project.source_roots);
  build.place_ = project.root.lexically_relative(top);
  for (const Project& tree : trees) {
    const Path place = tree.root.lexically_relative(top);
    if (IsFile(tree.root)) build.sources_.push_back({std::filesystem::canonical(tree.root), place});
    if (IsFolder(tree.root))
      build.sources_.push_back({.source = std::filesystem::canonical(tree.root),
                                .destination = place,
                                .is_shallow = true});
    ASSIGN_OR_RETURN(const Sources sources, ListSources(tree, SourceUse::kBuild));
    for (const Root& root : sources.roots)
      build.sources_.emplace_back(root).destination = place / root.destination;
  }
  for (const Root& root : build.sources_) build.places_.insert(root.destination);
  return build;
}

std::vector<std::string> MakefileBuild::Command() const {
  std::vector<std::string> words = {"make"};
  // Not unasked: many Makefiles fail in parallel.
  if (settings_.jobs != 0) words.push_back(absl::StrCat("-j", settings_.jobs));
  words.insert(words.end(), settings_.defines.begin(), settings_.defines.end());
  words.insert(words.end(), settings_.only.begin(), settings_.only.end());
  return words;
}

std::string MakefileBuild::Identity() const {
  static const LazyRE2 kInclude = {R"(#\s*include\s*["<](?:[^">\n]*/)?([^">\n]+))", RE2::Latin1};
  std::set<Path> included;
  for (const Root& root : sources_) {
    if (HasName(root, kSource)) AddMatches(root.source, kInclude, included);
  }
  Digest digest;
  digest.Add(absl::StrJoin(settings_.defines, "\n") + "\n" + absl::StrJoin(settings_.only, "\n"));
  for (const Root& root : sources_) {
    // A wildcard does not notice that a file is gone.
    if (HasName(root, kSource)) digest.Add(root.destination.native());
    if (HasName(root, kRules) || included.contains(root.destination.filename()) ||
        root.destination.extension() == ".a")
      digest.Add(DescribeVersion(root.destination, Lstat(root.source)));
  }
  return absl::BytesToHexString(digest.Finish());
}

bool MakefileBuild::WasRewritten(const Path& path, const Path& root) const {
  const struct stat copy = Lstat(root / path);
  const struct stat original = Lstat(root_ / path);
  return S_ISREG(copy.st_mode) && S_ISREG(original.st_mode) &&
         ModifiedNanoseconds(copy) != ModifiedNanoseconds(original);
}

absl::Status MakefileBuild::UpdateCopy(const Path& tree) const {
  const Path list = tree.string() + ".txt";
  const std::string before = ReadFile(list).value_or("");
  for (const absl::string_view place : absl::StrSplit(before, '\0', absl::SkipEmpty())) {
    if (!places_.contains(std::string(place)))
      RETURN_IF_ERROR(RemoveTree(tree / std::string(place)));
  }
  std::string places;
  for (const Root& root : sources_) {
    places += root.destination.native() + '\0';
    const Path copy = tree / root.destination;
    const struct stat facts = Lstat(root.source);
    RETURN_IF_ERROR(MakeFolders(S_ISDIR(facts.st_mode) ? copy : copy.parent_path()));
    const struct stat old = Lstat(copy);
    if (S_ISLNK(facts.st_mode)) {
      const Path target = ReadLink(root.source);
      if (ReadLink(copy) != target) RETURN_IF_ERROR(ReplaceLink(copy, target));
    } else if (S_ISREG(facts.st_mode) &&
               (S_ISLNK(old.st_mode) || old.st_ctim.tv_sec <= facts.st_ctim.tv_sec)) {
      RETURN_IF_ERROR(RemoveTree(copy));
      std::error_code error;
      std::filesystem::copy_file(root.source, copy, error);
      if (!error) last_write_time(copy, last_write_time(root.source, error), error);
      if (error) return ErrnoError("copy " + root.source.string(), error.value());
    }
  }
  return ReplaceFile(list, places);
}

bool MakefileBuild::LinkSources(const Path& tree) const {
  bool is_current = true;
  for (const Root& root : sources_) {
    const struct stat source = Lstat(root.source);
    const struct stat copy = Lstat(tree / root.destination);
    if (!S_ISREG(source.st_mode) || !S_ISREG(copy.st_mode) || !HasName(root, kSource)) continue;
    if (ModifiedNanoseconds(copy) == ModifiedNanoseconds(source)) {
      ReplaceLink(tree / root.destination, root.source).IgnoreError();
    } else if (absl::TimeFromTimespec(source.st_ctim) >= absl::TimeFromTimespec(copy.st_ctim)) {
      is_current = false;
    }
  }
  return is_current;
}

}  // namespace jdbg
