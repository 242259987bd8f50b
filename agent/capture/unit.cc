#include "agent/capture/unit.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/shell.h"
#include "base/text.h"
#include "re2/re2.h"

namespace jdbg::agent {

absl::StatusOr<Unit> Unit::Find(const System& system, const std::string& name, bool is_users) {
  if (system.init_system() != InitSystem::kSystemd) {
    return absl::FailedPreconditionError(
        "the board does not run systemd\nAdd --no-systemd, which gives a variable for any "
        "supervisor.");
  }
  constexpr const char* kProperties =
      "--property=Id,LoadState,User,DynamicUser,RootDirectory,RootImage,ProtectSystem,"
      "ReadOnlyPaths,Environment,EnvironmentFiles,ExecStart,Transient";
  ASSIGN_OR_RETURN(
      const CommandResult shown,
      system.Run({"systemctl", is_users ? "--user" : "--system", "show", kProperties, "--", name}));
  Unit unit(system);
  for (const std::string& line : SplitLines(shown.output)) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(line, absl::MaxSplits('=', 1));
    // Old systemd prints this one in the singular.
    std::string& value =
        unit.properties_[parts.first == "EnvironmentFile" ? "EnvironmentFiles" : parts.first];
    absl::StrAppend(&value, value.empty() ? "" : "\n", parts.second);
  }
  if (unit.Get("LoadState") == "loaded" && unit.Get("Id").ends_with(".service")) return unit;
  return absl::NotFoundError(
      absl::StrCat("there is no service ", name,
                   "\n`systemctl list-units --type=service` on the board shows the names. For a "
                   "container or another supervisor, add --no-systemd."));
}

absl::Status Unit::Reload(const System& system, bool is_users) {
  return system.RunChecked({"systemctl", is_users ? "--user" : "--system", "daemon-reload"});
}

Path Unit::program() const {
  std::string path;
  RE2::PartialMatch(Get("ExecStart"), "path=(.*?) ;", &path);
  return path;
}

absl::StatusOr<Account> Unit::FindAccount() const {
  Account account;
  const std::string user = Get("User");
  if (user.empty()) return account;
  // It may come from a directory service, which a static program cannot ask.
  ASSIGN_OR_RETURN(const CommandResult id, system_->Run({"id", "--", user}));
  if (RE2::PartialMatch(id.output, R"(uid=(\d+).*? gid=(\d+))", &account.user, &account.group))
    return account;
  return absl::NotFoundError(
      absl::StrCat(name(), " runs as ", user, ", who does not exist\nFix its User=."));
}

absl::Status Unit::CheckReachable() const {
  for (const char* key : {"DynamicUser", "RootDirectory", "RootImage", "Transient"}) {
    if (Get(key).empty() || Get(key) == "no") continue;
    return absl::FailedPreconditionError(absl::StrCat(
        name(), " has ", key, "=", Get(key), ", so jdbg cannot give it a folder for its records\n",
        "With --no-systemd you get a folder and a variable, to add to its unit yourself."));
  }
  return absl::OkStatus();
}

bool Unit::is_confined() const {
  return Get("ProtectSystem") == "strict" || !Get("ReadOnlyPaths").empty();
}

std::string Unit::OwnPreload(const Path& ours) const {
  constexpr absl::string_view kName = "LD_PRELOAD=";
  std::string list;
  for (const std::string& word :
       ShellSplit(Get("Environment")).value_or(std::vector<std::string>())) {
    if (word.starts_with(kName.data())) list = word.substr(kName.size());
  }
  // Files win, and a later one over an earlier.
  for (const std::string& entry : SplitLines(Get("EnvironmentFiles"))) {
    const Path file = entry.substr(0, entry.rfind(" ("));
    if (file == ours) continue;
    for (const std::string& line : SplitLines(ReadFile(file).value_or(""))) {
      RE2::FullMatch(line, R"re(\s*LD_PRELOAD\s*=\s*["']?(.*?)["']?\s*)re", &list);
    }
  }
  return list;
}

}  // namespace jdbg::agent
