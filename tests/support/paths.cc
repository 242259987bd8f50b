#include "tests/support/paths.h"

#include <stdexcept>

#include "absl/strings/match.h"
#include "base/text.h"

namespace jdbg::test {

Path SourcePath(const Path& relative) { return JDBG_SOURCE_DIR / relative; }

Path BuildPath(const Path& relative) { return JDBG_BINARY_DIR / relative; }

Path CachePath(const Path& relative) { return JDBG_DEV_CACHE / relative; }

namespace {

int FindMark(const Path& relative, const std::string& mark) {
  int number = 0;
  for (const std::string& line : SplitLines(ReadFile(SourcePath(relative)).value())) {
    ++number;
    if (absl::EndsWith(line, "// " + mark)) return number;
  }
  throw std::invalid_argument(relative.string() + " has no line marked " + mark);
}

}  // namespace

int SubjectLine(const std::string& mark) { return FindMark("tests/programs/subject.cc", mark); }

std::string MarkedLine(const Path& relative, const std::string& mark) {
  return relative.filename().string() + ":" + std::to_string(FindMark(relative, mark));
}

std::vector<NamedDebugger> AllDebuggers() {
  return {{"Gdb", "gdb"}, {"OldGdb", CachePath("old-gdb/bin/gdb")}, {"CudaGdb", CudaGdb()}};
}

}  // namespace jdbg::test
