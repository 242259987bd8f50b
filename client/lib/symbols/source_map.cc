#include "client/lib/symbols/source_map.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "base/environment.h"
#include "client/lib/symbols/source_match.h"
#include "client/lib/symbols/symbol_store.h"

namespace jdbg {
namespace {

int64_t SharedEnding(const Path& a, const Path& b) {
  const std::vector<Path> first(a.begin(), a.end());
  const std::vector<Path> second(b.begin(), b.end());
  return std::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend()).first -
         first.rbegin();
}

// The folders that remain when the shared ending is taken off both.
std::pair<Path, Path> FoldersAbove(Path a, Path b) {
  while (a.has_filename() && a.filename() == b.filename()) {
    a = a.parent_path();
    b = b.parent_path();
  }
  return {a, b};
}

// For a path in jdbg's copy of a folder on a board.
std::optional<Path> FindOriginal(const Path& path, const std::vector<Path>& roots) {
  static const LazyRE2 kCopyOnBoard = {R"(.*/deploys/[^/]+/(?:tree|versions/\d+)/(.*))",
                                       RE2::Latin1};
  std::string inside;
  if (!RE2::FullMatch(path.native(), *kCopyOnBoard, &inside)) return std::nullopt;
  for (const Path& root : roots) {
    if (IsFile(root / inside)) return root / inside;
  }
  return std::nullopt;
}

// Whether the build saw the file in a folder of the root's name.
bool NamesRoot(const Path& build_path, const Path& root, const Path& file) {
  const Path inside = file.lexically_relative(root);
  return build_path == inside ||
         SharedEnding(build_path, std::filesystem::absolute(file).lexically_normal()) >
             std::distance(inside.begin(), inside.end());
}

// Whether both lie in a folder of one name, which is not one that any project may have.
bool SharesTellingFolder(Path a, const Path& b) {
  static const LazyRE2 kCommon = {
      "(?i)(src|source|inc|include|lib|app|test|example|sample|tool|util|common|core|main|cuda|gpu|"
      "kernel|cpp)s?",
      RE2::Latin1};
  for (int64_t shared = SharedEnding(a, b); shared > 1; --shared) {
    a = a.parent_path();
    if (!RE2::FullMatch(a.filename().native(), *kCommon)) return true;
  }
  return false;
}

bool FitsDeployedBuild(const Path& build_path, const Path& file) {
  const absl::StatusOr<Path> home = JdbgHome();
  constexpr size_t kMaxBuildsSearched = 20;
  if (!home.ok()) return false;
  return std::ranges::any_of(
      SymbolStore(*home).ListLatest(kMaxBuildsSearched),
      [&](const Path& binary) { return HasDeclarationsOf(file, binary, build_path); });
}

// Nothing when two files fit equally well: the wrong one would mislead.
std::optional<Path> BestMatch(const std::vector<Path>& files, const Path& wanted) {
  std::optional<Path> best;
  int64_t best_length = 0;
  for (const Path& file : files) {
    if (file.filename() != wanted.filename()) continue;
    const int64_t length = SharedEnding(file, wanted);
    if (length == best_length) best.reset();
    if (length > best_length) best = file;
    best_length = std::max(length, best_length);
  }
  return best;
}

}  // namespace

SourceMap::SourceMap(std::vector<Path> roots)
    : roots_(std::move(roots)),
      named_roots_(roots_),
      twin_folders_(std::make_shared<std::set<std::pair<Path, Path>>>()) {
  if (!named_roots_.empty()) named_roots_.pop_back();
}

void SourceMap::AddRoot(const Path& root) {
  roots_.insert(roots_.begin(), root);
  named_roots_.push_back(root);
}

bool SourceMap::IsTrusted(const Path& build_path, const Path& root, const Path& file,
                          const std::function<bool(const Path&)>& fits) const {
  if (std::ranges::count(named_roots_, root) > 0 || NamesRoot(build_path, root, file) ||
      SharesTellingFolder(build_path, file))
    return true;
  const std::pair<Path, Path> folders = FoldersAbove(build_path, file);
  if (twin_folders_->contains(folders)) return true;
  if (!(fits && fits(file)) && !FitsDeployedBuild(build_path, file)) return false;
  twin_folders_->insert(folders);
  return true;
}

void SourceMap::AddSubstitution(const Path& from, const Path& to) {
  substitutions_.emplace(substitutions_.begin(), from.lexically_normal(), to);
}

std::optional<Path> SourceMap::Find(const Path& build_path,
                                    const std::function<bool(const Path&)>& fits) const {
  const Path normal = build_path.lexically_normal();
  for (const auto& [from, to] : substitutions_) {
    const Path rest = normal.lexically_relative(from);
    if (!rest.empty() && *rest.begin() != ".." && IsFile(to / rest)) return to / rest;
  }
  // The user edits the original, even where this machine is the board.
  if (std::optional<Path> original = FindOriginal(normal, roots_)) return original;
  // A Makefile runs in a copy of the project, whose sources are links.
  if (const Path real = ReadLink(normal);
      real.is_absolute() && absl::StrContains(normal.native(), "/.jdbg/build/") && IsFile(real))
    return real;
  // `jdbg test` builds under a second path.
  static const LazyRE2 kSecondPath = {"/tmp/jdbg-[0-9a-f]+/host(/.*)", RE2::Latin1};
  if (build_path.is_absolute() && IsFile(build_path)) return build_path;
  if (std::string plain; RE2::FullMatch(normal.native(), *kSecondPath, &plain) && IsFile(plain))
    return plain;
  for (Path ending = normal.relative_path(); ending.has_filename() && ending != ".";
       ending = ending.lexically_relative(*ending.begin())) {
    for (const Path& root : roots_) {
      if (IsFile(root / ending) && IsTrusted(normal, root, root / ending, fits))
        return root / ending;
    }
  }
  for (const Path& root : roots_) {
    const auto [tree, is_new] = trees_.try_emplace(root);
    if (is_new) tree->second = SampleTree(root);
    std::optional<Path> found = BestMatch(tree->second, normal);
    if (found && IsTrusted(normal, root, *found, fits)) return found;
  }
  return std::nullopt;
}

std::optional<Path> SourceMap::FindTyped(const Path& name) const {
  std::set<Path> found;
  for (const Path& root : roots_) {
    if (IsFile(root / name)) return (root / name).lexically_normal();
    const auto [tree, is_new] = trees_.try_emplace(root);
    if (is_new) tree->second = SampleTree(root);
    for (const Path& file : tree->second) {
      const bool is_a_builds = absl::StrContains(file.native(), "/.jdbg/");
      if (!is_a_builds && file.native().ends_with("/" + name.native())) found.insert(file);
    }
  }
  return found.size() == 1 ? std::optional(*found.begin()) : std::nullopt;
}

}  // namespace jdbg
