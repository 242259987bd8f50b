#include "client/lib/target/transport.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <re2/re2.h>
#include <map>
#include <mutex>
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/digest.h"
#include "base/shell.h"
#include "base/text.h"
#include "client/lib/target/link_errors.h"
#include "client/lib/target/spare_link.h"

namespace jdbg {
namespace {

void Append(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// It lasts as long as this process.
std::string ShortPathOf(const Path& folder) {
  static std::mutex mutex;
  static auto& opened = *new std::map<Path, Fd>;
  const std::lock_guard lock(mutex);
  if (!opened.contains(folder)) opened[folder] = OpenFile(folder, O_PATH).value_or(Fd());
  return absl::StrCat("/proc/", getpid(), "/fd/", opened[folder].get());
}

}  // namespace

absl::StatusOr<Command> Transport::SshCommand(const std::vector<std::string>& options) const {
  if (!FindExecutable("ssh", GetEnv("PATH"))) {
    return absl::NotFoundError("ssh is not installed\nInstall the package openssh-client.");
  }
  const v1::Target::Ssh& ssh = target_.ssh();
  // ssh's own %C leaves out the alias and the jump host, and every Jetson on USB has one address.
  const std::string route =
      absl::BytesToHexString(DigestOf(ssh.config_file() + "\n" + ssh.destination())).substr(0, 8);
  const Path sockets = jdbg_home_ / "ssh";
  RETURN_IF_ERROR(MakeFolders(sockets, S_IRWXU));
  const bool has_folder = IsFolder(ssh.folder());
  // A socket's path must be short, and jdbg's home need not be.
  const std::string socket_folder = has_folder ? ShortPathOf(sockets) : ".";
  // The user's settings for a terminal, a tunnel or a log must not reach this link. An old ssh does
  // not know them all.
  Command command{
      .arguments = {"ssh", "-T", "-x", "-oControlMaster=auto",
                    absl::StrCat("-oControlPath=", socket_folder, "/", route, "-%C"),
                    "-oControlPersist=10m", "-oConnectTimeout=15", "-oServerAliveInterval=10",
                    "-oServerAliveCountMax=3", "-oClearAllForwardings=yes", "-oRemoteCommand=none",
                    "-oLogLevel=INFO", "-oIgnoreUnknown=*", "-oSessionType=default",
                    "-oStdinNull=no", "-oForkAfterAuthentication=no"},
      .folder = has_folder ? Path(ssh.folder()) : sockets};
  if (!ssh.config_file().empty()) Append(command.arguments, {"-F", ssh.config_file()});
  if (!ssh.identity_file().empty()) Append(command.arguments, {"-i", ssh.identity_file()});
  if (ssh.port() != 0) Append(command.arguments, {"-p", std::to_string(ssh.port())});
  Append(command.arguments, options);
  Append(command.arguments, {"--", ssh.destination()});
  return command;
}

absl::StatusOr<Command> Transport::MakeCommand(
    const std::vector<std::string>& remote_arguments) const {
  Command command;
  if (target_.has_ssh()) {
    ASSIGN_OR_RETURN(command, SshCommand({"-oBatchMode=yes"}));
    std::vector<std::string> words(target_.ssh().via().begin(), target_.ssh().via().end());
    Append(words, remote_arguments);
    command.arguments.push_back(ShellJoin(words));
  } else {
    command.arguments.assign(target_.via().command().begin(), target_.via().command().end());
    Append(command.arguments, remote_arguments);
  }
  command.isolation = Isolation::kSession;
  return command;
}

absl::StatusOr<std::string> Transport::RunScript(const std::string& script,
                                                 const std::vector<std::string>& arguments,
                                                 const Path& input_file) const {
  // A script may replace or stop the agent, which a spare link would keep in use.
  DropSpareLink(*this);
  std::vector<std::string> words = {"sh", "-c", script, "sh"};
  Append(words, arguments);
  ASSIGN_OR_RETURN(Command command, MakeCommand(words));
  std::string output;
  RETURN_IF_ERROR(WithLogin([&] {
    ASSIGN_OR_RETURN(const Fd input, OpenFile(input_file, O_RDONLY));
    command.fds = {input.get()};
    ASSIGN_OR_RETURN(CommandResult result, job_.CaptureTool(command));
    output = std::move(result.output);
    return result.exit.ok() ? absl::OkStatus()
                            : ExplainLinkFailure(target_, result.exit, result.errors);
  }));
  return output;
}

absl::Status Transport::WithLogin(const std::function<absl::Status()>& attempt) const {
  absl::Status status = attempt();
  const bool can_ask = may_ask_ && job_.reporter().ask_password != nullptr;
  if (!absl::IsUnauthenticated(status) || !can_ask) return status;
  ASSIGN_OR_RETURN(Command login, SshCommand({}));
  login.arguments.emplace_back("true");
  // ssh prompts on the terminal itself, whatever its standard streams are.
  ASSIGN_OR_RETURN(const CommandResult result, RunAndCapture(login));
  return result.exit.ok() ? attempt() : ExplainLinkFailure(target_, result.exit, result.errors);
}

bool Transport::HasRelativePaths() const {
  static const LazyRE2 kRelative = {
      R"((?m)^(?:identityfile|certificatefile|userknownhostsfile|globalknownhostsfile) [^/~%$]|)"
      R"(^(?:proxyjump|proxycommand|knownhostscommand|identityagent \.))",
      RE2::Latin1};
  if (!target_.has_ssh()) return false;
  const absl::StatusOr<Command> list = SshCommand({"-G"});
  const absl::StatusOr<CommandResult> settings =
      list.ok() ? job_.CaptureTool(*list) : list.status();
  return settings.ok() && RE2::PartialMatch(settings->output, *kRelative);
}

void Transport::CloseSharedConnection() const {
  if (!target_.has_ssh()) return;
  DropSpareLink(*this);
  // Unlike `exit`, this lets sessions that are using the connection finish.
  const absl::StatusOr<Command> stop = SshCommand({"-O", "stop"});
  if (stop.ok()) RunAndCapture(*stop, absl::Seconds(10)).IgnoreError();
}

std::string ScriptAnswer(const std::string& output, const char* key) {
  for (absl::string_view line : SplitLines(output)) {
    if (absl::ConsumePrefix(&line, absl::StrCat("jdbg:", key, "="))) return std::string(line);
  }
  return "";
}

}  // namespace jdbg
