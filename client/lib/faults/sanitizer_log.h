#ifndef JDBG_CLIENT_LIB_FAULTS_SANITIZER_LOG_H_
#define JDBG_CLIENT_LIB_FAULTS_SANITIZER_LOG_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "client/lib/faults/source_finder.h"

namespace jdbg::faults {

struct SanitizerReport {
  // Merged by kind and source line.
  std::vector<v1::SanitizerFinding> findings;
  std::vector<std::string> notes;
  // Set when the tool says that it could not do its job. Its silence then proves nothing.
  std::string failure;
  bool saw_no_cuda = false;
};

// The frames at an offset in a kernel, for which the tool has given no line. Empty if unknown.
using LineFinder =
    std::function<std::vector<v1::Frame>(const std::string& kernel, uint64_t offset)>;

// Reads what compute-sanitizer or cuda-memcheck has written, in the wording of any release.
SanitizerReport ReadSanitizerLog(absl::string_view log, const SourceFinder& sources,
                                 const LineFinder& find_line = nullptr);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_SANITIZER_LOG_H_
