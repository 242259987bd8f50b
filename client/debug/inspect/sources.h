#ifndef JDBG_CLIENT_DEBUG_INSPECT_SOURCES_H_
#define JDBG_CLIENT_DEBUG_INSPECT_SOURCES_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "client/debug/inspect/types.h"
#include "client/lib/symbols/source_map.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::debug {

// Finds this machine's copies of the files that debug information names, each once.
class Sources {
 public:
  explicit Sources(const std::vector<Path>& roots) : map_(roots) {}

  std::optional<Path> Find(const std::string& build_path);
  v1::CodePlace Encode(const SourceLocation& location);
  const SourceMap& map() const { return map_; }

  void AddRoot(const Path& root);
  void AddSubstitution(const Path& from, const Path& to);

 private:
  SourceMap map_;
  std::map<std::string, std::optional<Path>> found_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_INSPECT_SOURCES_H_
