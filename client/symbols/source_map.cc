#include "client/symbols/source_map.h"

#include <algorithm>

namespace jdbg {
namespace {

int64_t SharedEnding(const Path& a, const Path& b) {
  const std::vector<Path> first(a.begin(), a.end());
  const std::vector<Path> second(b.begin(), b.end());
  return std::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend()).first -
         first.rbegin();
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

void SourceMap::AddSubstitution(const Path& from, const Path& to) {
  substitutions_.emplace(substitutions_.begin(), from.lexically_normal(), to);
}

std::optional<Path> SourceMap::Find(const Path& build_path) const {
  const Path normal = build_path.lexically_normal();
  for (const auto& [from, to] : substitutions_) {
    const Path rest = normal.lexically_relative(from);
    if (!rest.empty() && *rest.begin() != ".." && IsFile(to / rest)) return to / rest;
  }
  if (build_path.is_absolute() && IsFile(build_path)) return build_path;
  for (Path ending = normal.relative_path(); ending.has_filename() && ending != ".";
       ending = ending.lexically_relative(*ending.begin())) {
    for (const Path& root : roots_) {
      if (IsFile(root / ending)) return root / ending;
    }
  }
  for (const Path& root : roots_) {
    const auto [tree, is_new] = trees_.try_emplace(root);
    if (is_new) tree->second = SampleTree(root);
    if (std::optional<Path> found = BestMatch(tree->second, normal)) return found;
  }
  return std::nullopt;
}

}  // namespace jdbg
