#ifndef JDBG_CLIENT_LIB_FAULTS_SOURCE_FINDER_H_
#define JDBG_CLIENT_LIB_FAULTS_SOURCE_FINDER_H_

#include <optional>
#include <string>
#include <utility>

#include "client/lib/symbols/line_table.h"
#include "client/lib/symbols/source_map.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::faults {

// The text of the lines that an explanation names.
class SourceFinder {
 public:
  explicit SourceFinder(SourceMap map) : map_(std::move(map)) {}

  void AddLikelyRoot(const Path& root) { map_.AddLikelyRoot(root); }
  const std::vector<Path>& roots() const { return map_.roots(); }

  // The line and those around it. `built` has what is known of the file at the time of the build.
  std::optional<v1::SourceExcerpt> Excerpt(const v1::SourceLocation& location,
                                           const LineTable::File& built = {}) const;
  // Without its indentation. Empty when this machine lacks it.
  std::string Line(const v1::SourceLocation& location, const LineTable::File& built = {}) const;

 private:
  SourceMap map_;
};

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_SOURCE_FINDER_H_
