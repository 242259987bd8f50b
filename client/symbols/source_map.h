#ifndef JDBG_CLIENT_SYMBOLS_SOURCE_MAP_H_
#define JDBG_CLIENT_SYMBOLS_SOURCE_MAP_H_

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "base/files.h"

namespace jdbg {

// Finds this machine's copy of a file that debug information names. For one thread at a time.
class SourceMap {
 public:
  explicit SourceMap(std::vector<Path> roots) : roots_(std::move(roots)) {}

  // Later roots and substitutions win over earlier ones.
  void AddRoot(const Path& root) { roots_.insert(roots_.begin(), root); }
  void AddSubstitution(const Path& from, const Path& to);

  const std::vector<Path>& roots() const { return roots_; }

  // Tries the substitutions, then the path as it is, then its longest ending that exists in a root,
  // then the one file anywhere under a root that shares the longest ending with it.
  std::optional<Path> Find(const Path& build_path) const;

 private:
  std::vector<Path> roots_;
  std::vector<std::pair<Path, Path>> substitutions_;
  // The files under each root, once they have been needed.
  mutable std::map<Path, std::vector<Path>> trees_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_SYMBOLS_SOURCE_MAP_H_
