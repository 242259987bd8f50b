#include "client/symbols/source_map.h"

namespace jdbg {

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
  return std::nullopt;
}

}  // namespace jdbg
