#include "client/lib/target/link_errors.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/shell.h"
#include "base/text.h"

namespace jdbg {
namespace {

// ssh exits with this for its own failures, and otherwise with the remote command's code.
constexpr int kSshFailed = 255;
constexpr int kCommandNotFound = 127;
constexpr const char* kStepPayload = "jdbg/link-step";

// Banners and start-up files may have printed any amount before the part that matters.
std::string LastLines(const std::string& text, size_t count) {
  std::vector<std::string> lines = SplitLines(absl::StripAsciiWhitespace(text));
  lines.erase(lines.begin(), lines.end() - static_cast<ptrdiff_t>(std::min(count, lines.size())));
  return absl::StrJoin(lines, "\n");
}

// TOOL with the options that reach this board.
std::string SshHint(const char* tool, const v1::Target::Ssh& ssh) {
  std::vector<std::string> words = {tool};
  if (!ssh.config_file().empty()) words.insert(words.end(), {"-F", ssh.config_file()});
  if (!ssh.identity_file().empty()) words.insert(words.end(), {"-i", ssh.identity_file()});
  if (ssh.port() != 0) words.insert(words.end(), {"-p", std::to_string(ssh.port())});
  words.push_back(ssh.destination());
  return "`" + ShellJoin(words) + "`";
}

LinkStep StepOfSshFailure(const std::string& errors) {
  const auto says = [&](const char* words) { return absl::StrContains(errors, words); };
  if (says("Host key verification failed")) return LinkStep::kHostKey;
  if (says("Permission denied (") || says("Too many authentication failures")) {
    return LinkStep::kLogin;
  }
  if (says("Could not resolve hostname")) return LinkStep::kName;
  const bool has_no_route =
      says("timed out") || says("No route to host") || says("Network is unreachable");
  return has_no_route && !says("banner exchange") ? LinkStep::kRoute : LinkStep::kPort;
}

absl::Status ExplainSshFailure(const v1::Target& target, LinkStep step, const std::string& errors) {
  const auto says = [&](const char* words) { return absl::StrContains(errors, words); };
  const std::string board = "'" + target.name() + "'";
  const std::string last = LastLines(errors, 1);
  const std::string ssh = SshHint("ssh", target.ssh());
  if (says("REMOTE HOST IDENTIFICATION HAS CHANGED")) {
    return absl::PermissionDeniedError(absl::StrCat(
        "the host key of ", board, " has changed\nIf the board was reflashed, run ", ssh,
        " and remove the old key as it says. If not, another machine has its address."));
  }
  if (step == LinkStep::kHostKey) {
    return absl::UnauthenticatedError(absl::StrCat("the host key of ", board,
                                                   " is not known yet\nRun ", ssh,
                                                   " once in a terminal to check and accept it."));
  }
  if (step == LinkStep::kLogin) {
    return absl::UnauthenticatedError(absl::StrCat(
        board, " refused the login: ", last, "\nCheck the user name, then install your key with ",
        SshHint("ssh-copy-id", target.ssh()), ". A key with a passphrase needs `ssh-add`."));
  }
  std::string next_step = "Check that " + ssh + " works.";
  if (step == LinkStep::kName) {
    next_step =
        "Check the name, or use the board's IP address: 192.168.55.1 over USB. Give a port with "
        "--port.";
  } else if (says("Connection refused")) {
    next_step = "Check the address and port, and that sshd runs there: sudo systemctl start ssh";
  } else if (step == LinkStep::kRoute) {
    next_step = "Check that the board is on, that it is on this network, and its address.";
  }
  return absl::UnavailableError(absl::StrCat("cannot reach ", board, ": ",
                                             last.empty() ? "ssh failed" : last, "\n", next_step));
}

}  // namespace

std::string DescribeAddress(const v1::Target& target) {
  if (target.has_via()) {
    return "via " + ShellJoin({target.via().command().begin(), target.via().command().end()});
  }
  if (!target.has_ssh()) return "this machine";
  const uint32_t port = target.ssh().port();
  const auto& via = target.ssh().via();
  return absl::StrCat("ssh ", target.ssh().destination(),
                      port == 0 ? "" : absl::StrCat(" -p ", port),
                      via.empty() ? "" : " via " + ShellJoin({via.begin(), via.end()}));
}

absl::Status ExplainLinkFailure(const v1::Target& target, const ExitStatus& exit,
                                const std::string& errors) {
  if (target.has_ssh() && exit.code == kSshFailed) {
    const LinkStep step = StepOfSshFailure(errors);
    absl::Status error = ExplainSshFailure(target, step, errors);
    error.SetPayload(kStepPayload, absl::Cord(std::string(1, static_cast<char>(step))));
    return error;
  }
  const std::string board = "'" + target.name() + "'";
  if (absl::StrContains(errors, "No space left on device") ||
      absl::StrContains(errors, "Disk quota exceeded")) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the disk of ", board, " is full at ", target.agent_home(), "\n", FullDiskAdvice(target)));
  }
  if (exit.code == kCommandNotFound && absl::StrContains(errors, "bin/jdbg-agent")) {
    return absl::NotFoundError(absl::StrCat("the agent is no longer on ", board,
                                            "\nInstall it again with `jdbg target add ",
                                            target.name(), "`."));
  }
  std::string next_step;
  if (absl::StrContains(errors, "Permission denied") || absl::StrContains(errors, "Read-only")) {
    next_step =
        "\nThe agent needs a folder where this user can write and run programs; choose one with "
        "`jdbg target add --agent-home DIR`.";
  } else if (target.has_via()) {
    next_step =
        "\nCheck that the --via command runs the arguments appended to it, with its "
        "standard input connected.";
  }
  const std::string last = LastLines(errors, 3);
  return absl::UnavailableError(
      absl::StrCat("cannot use ", board, " (", DescribeAddress(target),
                   "): ", last.empty() ? "the command " + exit.Describe() : last, next_step));
}

LinkStep FailedStep(const absl::Status& error) {
  const auto step = error.GetPayload(kStepPayload);
  return step ? static_cast<LinkStep>((*step)[0]) : LinkStep::kAgent;
}

std::string FullDiskAdvice(const v1::Target& target) {
  if (target.has_local()) return "Free some space, or set JDBG_HOME to a folder on another disk.";
  return absl::StrCat("Free some space there, or move to another disk with `jdbg target add ",
                      target.name(), " --agent-home DIR`.");
}

}  // namespace jdbg
