#include "base/desktop.h"

#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/environment.h"
#include "base/process_status.h"

namespace jdbg {
namespace {

bool IsOfDesktop(const Environment& environment) {
  const std::string type = ValueOf(environment, "XDG_SESSION_TYPE");
  if (!type.empty()) return type == "x11" || type == "wayland";
  // People set DISPLAY=:0 in ssh logins, to show windows on the board's screen.
  return !environment.contains("SSH_CONNECTION") &&
         (absl::StartsWith(ValueOf(environment, "DISPLAY"), ":") ||
          environment.contains("WAYLAND_DISPLAY"));
}

}  // namespace

std::string BootId() {
  return std::string(absl::StripAsciiWhitespace(ReadFile(kBootIdFile).value_or("")));
}

std::string DesktopBootId() {
  // sudo and env drop the variables, so the ancestors count too.
  for (pid_t pid = getpid(); pid > 1;) {
    const std::string entries = ReadFile(absl::StrCat("/proc/", pid, "/environ")).value_or("");
    if (IsOfDesktop(ParseEnvironment(absl::StrSplit(entries, '\0')))) {
      return BootId();
    }
    if (!absl::SimpleAtoi(ReadProcessStatus(pid)["PPid"], &pid)) break;
  }
  return "";
}

}  // namespace jdbg
