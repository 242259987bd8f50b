#include "base/process_status.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/text.h"

namespace jdbg {

std::map<std::string, std::string> ReadProcessStatus(pid_t pid) {
  std::map<std::string, std::string> status;
  for (const std::string& line :
       SplitLines(ReadFile(absl::StrCat("/proc/", pid, "/status")).value_or(""))) {
    const std::pair<std::string, std::string> field = absl::StrSplit(line, absl::MaxSplits(':', 1));
    status[field.first] = std::string(absl::StripAsciiWhitespace(field.second));
  }
  return status;
}

}  // namespace jdbg
