#include "agent/faults/memory_map.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/text.h"

namespace jdbg::agent {

std::vector<Mapping> ReadMemoryMap(pid_t pid) {
  static const LazyRE2 kLine = {R"((\w+)-(\w+) (\S{4}) (\w+) \S+ \d+ *(.*))", RE2::Latin1};
  std::vector<Mapping> mappings;
  for (const std::string& line :
       SplitLines(ReadFile(absl::StrCat("/proc/", pid, "/maps")).value_or(""))) {
    Mapping mapping;
    if (RE2::FullMatch(line, *kLine, RE2::Hex(&mapping.start), RE2::Hex(&mapping.end),
                       &mapping.access, RE2::Hex(&mapping.offset), &mapping.name)) {
      mappings.push_back(mapping);
    }
  }
  return mappings;
}

}  // namespace jdbg::agent
