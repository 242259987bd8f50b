#include "agent/server/login_shell.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/shell.h"
#include "base/subprocess.h"
#include "base/unnamed_file.h"
#include "proto/protocol.h"

namespace jdbg::agent {
namespace {

constexpr absl::Duration kShellTimeout = absl::Seconds(10);
constexpr absl::Duration kAnswerLife = absl::Hours(1);
constexpr absl::string_view kZero = {"\0", 1};

// The answer holds for as long as this text stays the same.
std::string DescribeStartUp(const Environment& login) {
  const Path user = ValueOf(login, "HOME");
  std::vector<Path> files = {"/etc/profile", "/etc/bash.bashrc", "/etc/environment"};
  for (const char* name : {".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_aliases",
                           ".zshenv", ".zprofile", ".zshrc", ".config/fish/config.fish"})
    files.push_back(user / name);
  for (const Path& file : ListFolder("/etc/profile.d")) files.push_back(file);
  std::string text = ReadFile("/proc/sys/kernel/random/boot_id").value_or("");
  for (const char* name : {"SHELL", "PATH", "LD_LIBRARY_PATH"})
    absl::StrAppend(&text, ValueOf(login, name), "\n");
  for (const Path& file : files) {
    struct stat facts {};
    if (stat(file.c_str(), &facts) == 0)
      absl::StrAppend(&text, facts.st_ino, " ", ModifiedNanoseconds(facts), "\n");
  }
  return text;
}

// NAME=VALUE for each variable that it sets. Nothing if it does not get that far.
absl::StatusOr<std::vector<std::string>> AskShell(Environment login) {
  ASSIGN_OR_RETURN(const UnnamedFile answer, UnnamedFile::Create());
  const std::string line = " exec " + ShellJoin({std::filesystem::read_symlink("/proc/self/exe"),
                                                 "save-environment", answer.path()});
  // A start-up file may become another shell, as with `exec fish`. That one reads the line here.
  ASSIGN_OR_RETURN(Pipe input, MakePipe());
  if (!WriteAll(input.write.get(), line + "\n")) return ErrnoError("write to the shell");
  input.write.Close();
  login["TERM"] = "dumb";
  ASSIGN_OR_RETURN(
      Subprocess shell,
      Subprocess::Start({.arguments = {ValueOf(login, "SHELL"), "-l", "-i", "-c", line},
                         .environment = login,
                         .folder = ValueOf(login, "HOME"),
                         .fds = {input.read.get(), kNullFd, kNullFd},
                         .isolation = Isolation::kSession}));
  shell.WaitFor(kShellTimeout);
  ASSIGN_OR_RETURN(const std::string listing, ReadFile(answer.path()));
  Environment news = ParseEnvironment(absl::StrSplit(listing, '\0', absl::SkipEmpty()));
  for (const char* name : {"_", "SHLVL", "PWD", "OLDPWD", "PS1", "TERM", "LS_COLORS"})
    news.erase(name);
  std::erase_if(news, [&](const auto& variable) {
    return login.contains(variable.first) && login[variable.first] == variable.second;
  });
  return FormatEnvironment(news);
}

}  // namespace

Environment ReadTerminalEnvironment(const Home& home) {
  Environment login = CurrentEnvironment();
  login.erase(kLoginShellVariable);
  const absl::StatusOr<Fd> lock = LockFile(home.login_environment() += ".lock", LOCK_EX);
  const std::string start_up = DescribeStartUp(login);
  std::vector<std::string> entries =
      absl::StrSplit(ReadFile(home.login_environment()).value_or(""), '\0');
  const absl::Duration age =
      absl::Now() - absl::FromUnixNanos(ModifiedNanoseconds(Lstat(home.login_environment())));
  if (entries.front() != start_up || absl::AbsDuration(age) > kAnswerLife) {
    entries = AskShell(login).value_or(std::vector<std::string>());
    entries.insert(entries.begin(), start_up);
    ReplaceFile(home.login_environment(), absl::StrJoin(entries, kZero), S_IRUSR | S_IWUSR)
        .IgnoreError();
  }
  for (const auto& [name, value] : ParseEnvironment({entries.begin() + 1, entries.end()}))
    login[name] = value;
  return login;
}

bool AwaitInputWhileUnchanged() {
  const std::string start_up = DescribeStartUp(CurrentEnvironment());
  while (!WaitReadable({STDIN_FILENO}, absl::Milliseconds(250))) {
    if (DescribeStartUp(CurrentEnvironment()) != start_up) return false;
  }
  return true;
}

absl::Status SaveEnvironment(const Path& file) {
  ASSIGN_OR_RETURN(const Fd out, OpenFile(file, O_WRONLY));
  return WriteAll(out.get(), absl::StrJoin(FormatEnvironment(CurrentEnvironment()), kZero))
             ? absl::OkStatus()
             : ErrnoError("write " + file.string());
}

}  // namespace jdbg::agent
