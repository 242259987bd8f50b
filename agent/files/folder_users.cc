#include "agent/files/folder_users.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "agent/files/tree_files.h"
#include "base/desktop.h"
#include "base/process_status.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

bool HasStartedBy(pid_t pid, uint64_t boot_ticks) {
  constexpr size_t kStartTimeField = 19;
  const std::vector<std::string> fields = ReadProcessStat(pid);
  uint64_t start = 0;
  return fields.size() > kStartTimeField && absl::SimpleAtoi(fields[kStartTimeField], &start) &&
         start <= boot_ticks;
}

// What a command line may call the build's code: file names, and the packages of `python -m`.
std::set<std::string> NamesOfCode(const Build& build) {
  std::set<std::string> names;
  for (const BuildItem& item : build.items()) {
    if (!IsCode(item.entry())) continue;
    const Path path = item.entry().path();
    names.insert(path.filename());
    if (path.filename() == "__main__.py") names.insert(path.parent_path().filename());
  }
  return names;
}

bool UsesFolder(pid_t pid, const std::string& folder, const std::string& tree,
                const std::set<std::string>& names) {
  const Path process = absl::StrCat("/proc/", pid);
  const std::vector<std::string> words =
      absl::StrSplit(ReadFile(process / "cmdline").value_or(""), '\0', absl::SkipEmpty());
  const std::string working_folder = ReadLink(process / "cwd");
  for (const std::string& word : words) {
    if (absl::StrContains(word, tree)) return true;
    if (working_folder.empty() && names.contains(Path(word).filename())) return true;
  }
  // A login shell that only stands there loads nothing.
  const bool is_idle_shell = words.size() == 1 && words.front().ends_with("sh");
  if (!is_idle_shell && (working_folder + "/").starts_with(folder)) return true;
  return absl::StrContains(ReadFile(process / "maps").value_or(""), folder) ||
         std::ranges::any_of(ListFolder(process / "fd"), [&](const Path& fd) {
           const std::string file = ReadLink(fd);
           return file.starts_with(folder) && file != folder + "lock" &&
                  file != folder + "tree.lock";
         });
}

}  // namespace

void StampWithBootTime(v1::DeployRecord& record) {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  record.set_boot_id(BootId());
  record.set_boot_ticks(absl::DurationFromTimespec(now) /
                        (absl::Seconds(1) / sysconf(_SC_CLK_TCK)));
}

std::string FindProcessUsing(const DeployFolder& folder, const Build& shown,
                             const Build* started_before) {
  if (started_before != nullptr && started_before->record().boot_id() != BootId()) return "";
  std::error_code gone;
  const Path real = std::filesystem::canonical(folder.path(), gone);
  if (gone) return "";
  const std::set<std::string> names = NamesOfCode(shown);
  for (const pid_t pid : ListProcessIds()) {
    if (pid == getpid()) continue;
    if (started_before != nullptr && !HasStartedBy(pid, started_before->record().boot_ticks())) {
      continue;
    }
    if (UsesFolder(pid, real / "", folder.tree(), names)) {
      return absl::StrCat(Printable(ProcessNames(pid).front()), " (pid ", pid, ")");
    }
  }
  return "";
}

bool HasFileOpen(pid_t pid, const std::string& file) {
  const Path process = absl::StrCat("/proc/", pid);
  std::vector<Path> links = ListFolder(process / "fd");
  links.push_back(process / "exe");
  return std::ranges::any_of(links, [&](const Path& link) {
    std::error_code gone;
    return std::filesystem::equivalent(link, file, gone);
  });
}

}  // namespace jdbg::agent
