#include "client/lib/target/board_admin.h"

#include <sys/mman.h>
#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "client/lib/target/installer.h"
#include "proto/json.h"

namespace jdbg {
namespace {

constexpr int kPasswordAttempts = 3;

constexpr const char* kCheck =
    R"sh(printf '\njdbg:state=%s\n' "$("$1" service check "$(id -un)")")sh";

// $1 is sudo's option for the password: -n for none, or -S to read it.
constexpr const char* kAsRoot =
    R"sh(sudo="sudo $1 -p jdbg-prompt"; script=$2; shift 2; set -- sh -c "$script" sh "$(id -un)" "$@"; )sh"
    R"sh(if [ "$(id -u)" = 0 ]; then sudo=; fi; printf '\njdbg:begin\n'; )sh"
    R"sh(LC_ALL=C $sudo "$@" 2>&1; printf '\njdbg:code=%s\n' $?)sh";

constexpr const char* kAsUser =
    R"sh(printf '\njdbg:begin\n'; "$@" 2>&1; printf '\njdbg:code=%s\n' $?)sh";

bool WantsPassword(absl::string_view said) {
  return absl::StrContains(said, "password is required") || absl::StrContains(said, "try again") ||
         absl::StrContains(said, "incorrect password");
}

// What the command printed, between the script's own two lines.
std::string Said(const std::string& output) {
  const std::pair<absl::string_view, absl::string_view> rest =
      absl::StrSplit(output, absl::MaxSplits("jdbg:begin\n", 1));
  absl::string_view said = rest.second.substr(0, rest.second.rfind("jdbg:code="));
  said = absl::StripPrefix(absl::StripPrefix(said, "jdbg-prompt"), "jdbg-agent: ");
  return std::string(absl::StripAsciiWhitespace(said));
}

}  // namespace

absl::StatusOr<std::string> BoardAdmin::ServiceState() const {
  ASSIGN_OR_RETURN(const Path agent, AgentPath(transport_.target()));
  ASSIGN_OR_RETURN(const std::string output, transport_.RunScript(kCheck, {agent}));
  return ScriptAnswer(output, "state");
}

absl::Status BoardAdmin::InstallService() {
  ASSIGN_OR_RETURN(const Path agent, AgentPath(transport_.target()));
  return RunAsRoot("install the root service", R"("$2" service install "$1")", {agent}).status();
}

absl::Status BoardAdmin::UninstallService() {
  ASSIGN_OR_RETURN(const Path agent, AgentPath(transport_.target()));
  return RunAsRoot("remove the root service", R"("$2" service uninstall "$1")", {agent}).status();
}

absl::Status BoardAdmin::JoinGroup(const std::string& group) {
  return RunAsRoot("join group " + group, R"(gpasswd --add "$1" -- "$2")", {group}).status();
}

absl::StatusOr<v1::Capture> BoardAdmin::ChangeCapture(const std::string& action,
                                                      const v1::Capture& capture) {
  ASSIGN_OR_RETURN(const Path agent, AgentPath(transport_.target()));
  const std::vector<std::string> words = {agent,          "capture",
                                          action,         v1::Capture::Kind_Name(capture.kind()),
                                          capture.name(), transport_.target().agent_home()};
  ASSIGN_OR_RETURN(const std::string output,
                   capture.kind() == v1::Capture::SYSTEM && action != "find"
                       ? RunAsRoot("change " + capture.name(), R"(shift; "$@")", words)
                       : transport_.RunScript(kAsUser, words));
  v1::Capture changed;
  if (ParseJson(ScriptAnswer(output, "capture"), changed) && !changed.name().empty())
    return changed;
  return absl::FailedPreconditionError(Printable(Said(output)));
}

absl::StatusOr<std::string> BoardAdmin::RunAsRoot(const std::string& purpose, const char* script,
                                                  const std::vector<std::string>& arguments) {
  const auto failure = [&](absl::string_view cause) {
    return absl::PermissionDeniedError(absl::StrCat("cannot ", purpose, ": ", cause));
  };
  for (int attempt = 0;; ++attempt) {
    // The password goes through standard input, where no list of processes shows it.
    const Fd input(memfd_create("password", MFD_CLOEXEC));
    if (!WriteAll(input.get(), password_ + "\n")) return ErrnoError("pass the password on");
    std::vector<std::string> words = {password_.empty() ? "-n" : "-S", script};
    words.insert(words.end(), arguments.begin(), arguments.end());
    ASSIGN_OR_RETURN(
        std::string output,
        transport_.RunScript(kAsRoot, words, absl::StrCat("/proc/self/fd/", input.get())));
    if (ScriptAnswer(output, "code") == "0") {
      transport_.CloseSharedConnection();
      return output;
    }
    const std::string said = Said(output);
    if (!WantsPassword(said)) return failure(said);
    password_.clear();
    if (attempt == kPasswordAttempts) return failure("sudo refused the password");
    const auto& ask_password = transport_.job().reporter().ask_password;
    if (!ask_password) {
      return failure("sudo wants a password, and there is no terminal to ask at");
    }
    const std::string prompt = absl::StrCat("sudo password on '", transport_.target().name(),
                                            "', to ", purpose, " (Enter skips): ");
    password_ = ask_password(prompt);
    if (password_.empty()) return failure("no password was given");
  }
}

}  // namespace jdbg
