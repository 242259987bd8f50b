#ifndef JDBG_CLIENT_LIB_SYMBOLS_SOURCE_MAP_H_
#define JDBG_CLIENT_LIB_SYMBOLS_SOURCE_MAP_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/files.h"

namespace jdbg {

// Finds this machine's copy of a file that debug information names. For one thread at a time.
class SourceMap {
 public:
  // The user has named all the roots but the last, which is only where jdbg runs.
  explicit SourceMap(std::vector<Path> roots);

  // Later roots and substitutions win over earlier ones.
  void AddRoot(const Path& root);
  // One that the user has not named.
  void AddLikelyRoot(const Path& root) { roots_.insert(roots_.begin(), root); }
  void AddSubstitution(const Path& from, const Path& to);
  const std::vector<Path>& roots() const { return roots_; }

  // Tries the substitutions, then the path as it is, then its longest ending that exists in a root,
  // then the one file anywhere under a root that shares the longest ending with it.
  //
  // Many projects have a `src/main.c`. So outside the roots that the user has named, a name is not
  // enough: the path must also name the root or another telling folder, or the content must fit a
  // build in the symbol store, or `fits` must accept the file.
  std::optional<Path> Find(const Path& build_path,
                           const std::function<bool(const Path&)>& fits = nullptr) const;

  // For a name that the user has typed: the one file under the roots whose path ends so.
  std::optional<Path> FindTyped(const Path& name) const;

 private:
  bool IsTrusted(const Path& build_path, const Path& root, const Path& file,
                 const std::function<bool(const Path&)>& fits) const;

  std::vector<Path> roots_;
  std::vector<Path> named_roots_;
  std::vector<std::pair<Path, Path>> substitutions_;
  // The files under each root, once they have been needed.
  mutable std::map<Path, std::vector<Path>> trees_;
  // A build's folder and this machine's, once one file in them has been found to fit. Copies of the
  // map share them.
  std::shared_ptr<std::set<std::pair<Path, Path>>> twin_folders_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_SYMBOLS_SOURCE_MAP_H_
