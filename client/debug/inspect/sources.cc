#include "client/debug/inspect/sources.h"

#include <filesystem>

namespace jdbg::debug {

std::optional<Path> Sources::Find(const std::string& build_path) {
  const auto [entry, is_new] = found_.try_emplace(build_path);
  if (is_new) entry->second = map_.Find(build_path);
  return entry->second;
}

v1::CodePlace Sources::Encode(const SourceLocation& location) {
  const std::optional<Path> here = Find(location.file);
  v1::CodePlace place;
  place.set_file(here ? std::filesystem::absolute(*here).lexically_normal().string()
                      : location.file);
  place.set_line(location.line);
  place.set_is_here(here.has_value());
  return place;
}

void Sources::AddRoot(const Path& root) {
  map_.AddRoot(root);
  found_.clear();
}

void Sources::AddSubstitution(const Path& from, const Path& to) {
  map_.AddSubstitution(from, to);
  found_.clear();
}

}  // namespace jdbg::debug
