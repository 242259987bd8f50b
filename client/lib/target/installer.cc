#include "client/lib/target/installer.h"

#include <cstring>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/sha256.h"
#include "base/version.h"
#include "client/lib/project/resources.h"
#include "client/lib/target/link_errors.h"

namespace jdbg {
namespace {

// Each script is one line, which survives quoting by any login shell.
constexpr const char* kSurvey =
    R"(home=${1:-${JDBG_HOME:-$HOME/.jdbg}/agent}; )"
    R"(case $home in /*) ;; "~" | "~/"*) home=$HOME${home#?};; *) home=$PWD/$home;; esac; agent=$home/bin/jdbg-agent; )"
    R"sh(printf '\njdbg:%s=%s\n' architecture "$(uname -m)" home "$home" )sh"
    R"sh(version "$("$agent" --version 2>/dev/null)" sha256 "$(sha256sum 2>/dev/null <"$agent")")sh";

constexpr const char* kInstall =
    R"(set -e; umask 077; mkdir -p "$1/bin"; new=$1/bin/.incoming.$$; trap 'rm -f "$new"' EXIT; )"
    R"(cat >"$new"; )"
    R"sh([ "$(sha256sum <"$new")" = "$2  -" ] || { echo 'the agent arrived damaged' >&2; exit 1; }; )sh"
    R"(chmod 755 "$new"; "$new" --version; mv -f "$new" "$1/bin/jdbg-agent")";

constexpr const char* kUninstall =
    R"(set -e; agent=$1/bin/jdbg-agent; if [ -x "$agent" ]; then "$agent" stop --home "$1"; fi; )"
    R"(rm -f "$agent" "$1"/run/*/socket "$1"/run/*/*.lock "$1"/run/*/*.log* "$1"/run/*/login; )"
    R"(if [ "$2" = remove ]; then rm -rf "$1/dumps"; fi; )"
    R"(rmdir "$1/dumps" "$1/bin" "$1"/run/* "$1/run" "$1" 2>/dev/null || true; )"
    R"(case $1 in */.jdbg/agent) rmdir "${1%/agent}" 2>/dev/null || true;; esac; )"
    R"(for left in deploys dumps; do [ ! -d "$1/$left" ] || printf '\njdbg:%s=yes\n' $left; done)";

constexpr const char* kIdentify =
    R"sh(boot=$(cat /proc/sys/kernel/random/boot_id) && file=$(stat -Lc %d:%i "$1/bin") && )sh"
    R"(printf '\njdbg:agent=%s\n' "$boot $file")";

absl::StatusOr<std::string> DigestOfAgent(const std::string& architecture) {
  ASSIGN_OR_RETURN(const Path binary, FindAgentBinary(architecture));
  ASSIGN_OR_RETURN(const std::string digest, Sha256OfFile(binary));
  return absl::BytesToHexString(digest);
}

}  // namespace

absl::StatusOr<Path> AgentPath(const v1::Target& target) {
  if (target.has_local()) return FindAgentBinary(target.architecture());
  return Path(target.agent_home()) / "bin/jdbg-agent";
}

absl::StatusOr<InstalledAgent> FindInstalledAgent(const Transport& transport) {
  const v1::Target& target = transport.target();
  ASSIGN_OR_RETURN(const std::string output, transport.RunScript(kSurvey, {target.agent_home()}));
  InstalledAgent installed{
      .architecture = ScriptAnswer(output, "architecture"),
      .agent_home = ScriptAnswer(output, "home"),
      .agent_version =
          std::string(absl::StripPrefix(ScriptAnswer(output, "version"), "jdbg-agent ")),
      .agent_sha256 = std::string(absl::StripSuffix(ScriptAnswer(output, "sha256"), "  -"))};
  if (installed.architecture.empty() && target.has_ssh() && target.ssh().via().empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat("'", target.name(), "' (", DescribeAddress(target),
                     ") did not run the command that it was given\n",
                     "A start-up file there may replace the shell, as `exec fish` in .bashrc does: "
                     "move that line "
                     "below the check for an interactive shell. Or sshd has a ForceCommand."));
  }
  if (installed.architecture.empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat("'", target.name(), "' (", DescribeAddress(target),
                     ") did not run the command that it was given\nThe login or --via command "
                     "must run the arguments appended to it, and the board needs sh and uname."));
  }
  if (installed.agent_version.empty()) installed.agent_sha256.clear();
  return installed;
}

absl::StatusOr<bool> NeedsOurAgent(const InstalledAgent& installed) {
  ASSIGN_OR_RETURN(const std::string sha256, DigestOfAgent(installed.architecture));
  // A colleague's newer jdbg may share the account, and its agent serves this one too.
  return sha256 != installed.agent_sha256 &&
         strverscmp(installed.agent_version.c_str(), Version()) <= 0;
}

absl::StatusOr<bool> InstallAgent(const Transport& transport, const InstalledAgent& installed) {
  ASSIGN_OR_RETURN(const bool is_needed, NeedsOurAgent(installed));
  if (!is_needed) return false;
  ASSIGN_OR_RETURN(const Path binary, FindAgentBinary(installed.architecture));
  ASSIGN_OR_RETURN(const std::string sha256, DigestOfAgent(installed.architecture));
  RETURN_IF_ERROR(transport.RunScript(kInstall, {installed.agent_home, sha256}, binary).status());
  return true;
}

std::string IdentifyAgent(const Transport& transport) {
  return ScriptAnswer(
      transport.RunScript(kIdentify, {transport.target().agent_home()}).value_or(""), "agent");
}

absl::StatusOr<LeftOnBoard> UninstallAgent(const Transport& transport, bool removes_crashes) {
  ASSIGN_OR_RETURN(const std::string output,
                   transport.RunScript(kUninstall, {transport.target().agent_home(),
                                                    removes_crashes ? "remove" : "keep"}));
  return LeftOnBoard{.deploys = !ScriptAnswer(output, "deploys").empty(),
                     .crashes = !ScriptAnswer(output, "dumps").empty()};
}

}  // namespace jdbg
