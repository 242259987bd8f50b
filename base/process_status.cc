#include "base/process_status.h"

#include <re2/re2.h>

#include <unistd.h>
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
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

bool IsInSignalMask(const std::string& hex_mask, int signal) {
  uint64_t mask = 0;
  return absl::SimpleHexAtoi(hex_mask, &mask) && (mask >> (signal - 1) & 1) != 0;
}

std::vector<std::string> ProcessNames(pid_t pid) {
  const Path folder = absl::StrCat("/proc/", pid);
  const std::string line = ReadFile(folder / "cmdline").value_or("");
  std::vector<std::string> words = absl::StrSplit(line, '\0');
  words.resize(2);
  std::vector<Path> files = {words[0]};
  static const LazyRE2 kInterpreter = {R"(python[\d.]*|perl|(?:ba|da)?sh)"};
  if (RE2::FullMatch(files[0].filename().string(), *kInterpreter) && !words[1].empty() &&
      !words[1].starts_with('-')) {
    files.emplace(files.begin(), words[1]);
  }
  std::error_code hidden;
  const Path program = std::filesystem::read_symlink(folder / "exe", hidden);
  if (!hidden) files.push_back(program);
  std::vector<std::string> names;
  for (const Path& file : files) names.insert(names.end(), {file.filename(), file});
  return names;
}

std::vector<std::string> ReadProcessStat(pid_t pid) {
  const std::string stat = ReadFile(absl::StrCat("/proc/", pid, "/stat")).value_or("");
  // The name may itself hold spaces and parentheses.
  return absl::StrSplit(absl::string_view(stat).substr(stat.rfind(')') + 1), ' ',
                        absl::SkipEmpty());
}

bool IsDescendant(pid_t pid) {
  while (pid > 1 && pid != getpid()) {
    if (!absl::SimpleAtoi(ReadProcessStatus(pid)["PPid"], &pid)) return false;
  }
  return pid == getpid();
}

std::vector<pid_t> ListProcessIds() {
  std::vector<pid_t> pids;
  for (const Path& folder : ListFolder("/proc")) {
    if (pid_t pid = 0; absl::SimpleAtoi(folder.filename().string(), &pid)) pids.push_back(pid);
  }
  return pids;
}

}  // namespace jdbg
