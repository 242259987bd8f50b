#include "agent/platform/system.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/shell.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

constexpr const char* kToolPath = "/usr/sbin:/usr/bin:/sbin:/bin";
// systemd gives a service 90 seconds to stop.
constexpr absl::Duration kToolTimeout = absl::Seconds(120);

}  // namespace

bool System::Exists(const Path& path) const { return access(At(path).c_str(), F_OK) == 0; }

std::optional<std::string> System::Read(const Path& path) const {
  absl::StatusOr<std::string> text = ReadFile(At(path));
  if (!text.ok()) return std::nullopt;
  text->erase(text->find_last_not_of('\0') + 1);
  return std::string(absl::StripAsciiWhitespace(*text));
}

std::optional<int64_t> System::ReadNumber(const Path& path) const {
  int64_t number = 0;
  if (!absl::SimpleAtoi(Read(path).value_or(""), &number)) return std::nullopt;
  return number;
}

std::vector<Path> System::List(const Path& folder, const std::string& pattern) const {
  const RE2 wanted(pattern);
  std::vector<Path> entries;
  for (const Path& entry : ListFolder(At(folder))) {
    if (RE2::FullMatch(entry.filename().string(), wanted)) {
      entries.push_back(folder / entry.filename());
    }
  }
  std::sort(entries.begin(), entries.end(),
            [](const Path& a, const Path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return entries;
}

InitSystem System::init_system() const {
  if (Exists("/run/systemd/system")) return InitSystem::kSystemd;
  // Ubuntu's container images have an initctl too, but another process 1.
  const bool has_upstart = Read("/proc/1/comm") == "init" && FindTool("initctl");
  return has_upstart ? InitSystem::kUpstart : InitSystem::kNone;
}

std::optional<Path> System::FindTool(const std::string& name) const {
  for (const absl::string_view folder : absl::StrSplit(kToolPath, ':')) {
    const Path tool = At(std::string(folder)) / name;
    if (IsExecutableFile(tool)) return tool;
  }
  return std::nullopt;
}

absl::Status System::Write(const Path& path, const std::string& value) {
  const Fd file(open(At(path).c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  if (file.valid() && WriteAll(file.get(), value + "\n")) return absl::OkStatus();
  return ErrnoError(absl::StrCat("write ", value, " to ", path.string()));
}

absl::Status System::Save(const Path& path, const std::optional<std::string>& content) {
  RETURN_IF_ERROR(MakeFolders(At(path).parent_path(), 0755));
  if (content) return WriteFileAtomically(At(path), *content);
  RETURN_IF_ERROR(RemoveTree(At(path)));
  return SyncFolder(At(path).parent_path());
}

absl::StatusOr<CommandResult> System::Run(const std::vector<std::string>& arguments) const {
  const std::optional<Path> tool = FindTool(arguments.front());
  if (!tool) return absl::NotFoundError("the board has no " + arguments.front());
  Command command{
      .arguments = arguments,
      .environment = Environment{{"PATH", kToolPath},
                                 {"LC_ALL", "C"},
                                 // By this, systemctl finds the user's own manager.
                                 {"XDG_RUNTIME_DIR", "/run/user/" + std::to_string(geteuid())}},
      .isolation = Isolation::kSession,
      // Left running, it could undo what a restarted service has just put back.
      .dies_with_parent = true};
  command.arguments.front() = *tool;
  return RunAndCapture(command, kToolTimeout);
}

void System::Pause(absl::Duration time) const { absl::SleepFor(time); }

absl::Status System::RunChecked(const std::vector<std::string>& arguments) const {
  ASSIGN_OR_RETURN(const CommandResult result, Run(arguments));
  if (result.exit.ok()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("`", ShellJoin(arguments), "` ", result.exit.Describe(), ": ",
                   absl::StrJoin(SplitLines(result.output + result.errors), " ")));
}

}  // namespace jdbg::agent
