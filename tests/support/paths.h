#ifndef JDBG_TESTS_SUPPORT_PATHS_H_
#define JDBG_TESTS_SUPPORT_PATHS_H_

#include <ostream>
#include <string>
#include <vector>

#include "base/files.h"

namespace jdbg::test {

Path SourcePath(const Path& relative);
Path BuildPath(const Path& relative);
// What `./dev setup` has installed.
Path CachePath(const Path& relative);

inline Path Subject() { return BuildPath("tests/subject"); }
inline Path CudaGdb() { return CachePath("cuda-gdb/bin/cuda-gdb"); }

// The number of the line of subject.cc that ends with the comment `// MARK`.
int SubjectLine(const std::string& mark);
// The same for any file of the project, as "NAME:LINE".
std::string MarkedLine(const Path& relative, const std::string& mark);

struct NamedDebugger {
  friend std::ostream& operator<<(std::ostream& out, const NamedDebugger& debugger) {
    return out << debugger.name;
  }

  std::string name;
  std::string path;
};

// Debian's gdb, one as old as an early JetPack's, and cuda-gdb.
std::vector<NamedDebugger> AllDebuggers();

}  // namespace jdbg::test

#endif  // JDBG_TESTS_SUPPORT_PATHS_H_
