#include "agent/board/service_setup.h"

#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "agent/board/journal.h"
#include "agent/platform/accounts.h"
#include "base/sha256.h"
#include "base/version.h"
#include "proto/protocol.h"

namespace jdbg::agent {
namespace {

// A copy that only root can replace. The user's own agent is the user's to change.
constexpr const char* kBinary = "/usr/local/libexec/jdbg/jdbg-agent";
// From the package jdbg-agent. Where that is, the service is the package manager's to replace or
// remove.
constexpr const char* kPackagedBinary = "/usr/libexec/jdbg/jdbg-agent";
constexpr const char* kOwnBinary = "/proc/self/exe";
constexpr const char* kName = "jdbg-board";

struct UnitFile {
  const char* path;
  const char* text;
};

constexpr UnitFile kSystemdUnit = {
    "/etc/systemd/system/jdbg-board.service",
#include "deploy/jdbg-board.service.inc"
};
constexpr UnitFile kUpstartJob = {
    "/etc/init/jdbg-board.conf",
#include "deploy/jdbg-board.conf.inc"
};

bool UsesSystemd(const System& system) { return system.init_system() == InitSystem::kSystemd; }

const UnitFile& UnitOf(const System& system) {
  return UsesSystemd(system) ? kSystemdUnit : kUpstartJob;
}

bool IsMember(const System& system, const std::string& user) {
  const std::optional<Group> group = FindGroup(system, kServiceGroup);
  return group && group->members.contains(user);
}

bool NeedsOurBinary(const System& system) {
  if (system.Exists(kPackagedBinary)) return false;
  if (Sha256OfFile(system.At(kBinary)) == Sha256OfFile(kOwnBinary)) return false;
  const absl::StatusOr<CommandResult> installed =
      RunAndCapture({.arguments = {system.At(kBinary), "--version"}});
  if (!installed.ok()) return true;
  const std::string version(
      absl::StripPrefix(absl::StripAsciiWhitespace(installed->output), "jdbg-agent "));
  return strverscmp(version.c_str(), Version()) <= 0;
}

// A running service is told to make way once the board is free.
absl::Status StartService(const System& system, bool is_new_binary) {
  if (!UsesSystemd(system)) {
    RETURN_IF_ERROR(system.RunChecked({"initctl", "reload-configuration"}));
    if (system.RunChecked({"initctl", "start", kName}).ok()) return absl::OkStatus();
    return system.RunChecked({"initctl", is_new_binary ? "reload" : "status", kName});
  }
  RETURN_IF_ERROR(system.RunChecked({"systemctl", "daemon-reload"}));
  RETURN_IF_ERROR(system.RunChecked({"systemctl", "enable", kName}));
  return system.RunChecked({"systemctl", is_new_binary ? "reload-or-restart" : "start", kName});
}

// It puts the board back as it stops.
absl::Status StopService(const System& system) {
  if (!system.Exists(UnitOf(system).path)) return absl::OkStatus();
  if (!UsesSystemd(system)) {
    // This fails if it has stopped already.
    system.Run({"initctl", "stop", kName}).IgnoreError();
    return absl::OkStatus();
  }
  return system.RunChecked({"systemctl", "stop", kName});
}

}  // namespace

absl::string_view CheckService(const System& system, const std::string& user) {
  if (system.init_system() == InitSystem::kNone) return kServiceUnsupported;
  if (!IsMember(system, user)) return kServiceAbsent;
  // A login from before the user joined the group cannot look into the socket's folder.
  const bool is_running = system.Exists(Path(kServiceSocket).parent_path());
  return is_running && !NeedsOurBinary(system) ? kServiceReady : kServiceOutdated;
}

absl::Status InstallService(System& system, const std::string& user) {
  if (system.init_system() == InitSystem::kNone) {
    return absl::FailedPreconditionError(
        "the board runs neither systemd nor upstart\nCreate the group jdbg, and start `jdbg-agent "
        "board` as root yourself.");
  }
  RETURN_IF_ERROR(system.RunChecked({"groupadd", "--force", "--system", kServiceGroup}));
  RETURN_IF_ERROR(system.RunChecked({"gpasswd", "--add", user, kServiceGroup}));
  const bool is_new_binary = NeedsOurBinary(system);
  if (is_new_binary) {
    ASSIGN_OR_RETURN(const std::string binary, ReadFile(kOwnBinary));
    RETURN_IF_ERROR(MakeFolders(system.At(kBinary).parent_path(), 0755));
    RETURN_IF_ERROR(WriteFileAtomically(system.At(kBinary), binary, 0755));
  }
  const UnitFile& unit = UnitOf(system);
  if (is_new_binary || (!system.Exists(unit.path) && !system.Exists(kPackagedBinary))) {
    RETURN_IF_ERROR(WriteFileAtomically(system.At(unit.path), unit.text, 0644));
  }
  RETURN_IF_ERROR(StartService(system, is_new_binary));
  for (int tenths = 0; !system.Exists(kServiceSocket); ++tenths) {
    if (tenths == 300) {
      return absl::DeadlineExceededError(
          "the service did not start\nSee `journalctl -u jdbg-board`, or /var/log/upstart.");
    }
    system.Pause(absl::Milliseconds(100));
  }
  return absl::OkStatus();
}

absl::Status UninstallService(System& system, const std::string& user) {
  const std::optional<Group> group = FindGroup(system, kServiceGroup);
  if (!group || !group->members.contains(user)) return absl::OkStatus();
  if (group->members.size() > 1 || system.Exists(kPackagedBinary)) {
    return system.RunChecked({"gpasswd", "--delete", user, kServiceGroup});
  }
  RETURN_IF_ERROR(StopService(system));
  if (system.Exists(kJournalFile)) {
    StartService(system, /*is_new_binary=*/false).IgnoreError();
    return absl::FailedPreconditionError(
        "the service has changes that it could not undo\nSee `jdbg board restore`.");
  }
  if (UsesSystemd(system)) system.Run({"systemctl", "disable", kName}).IgnoreError();
  for (const Path& ours :
       {system.At(UnitOf(system).path), system.At(kBinary).parent_path(),
        system.At(kServiceSocket).parent_path(), system.At(kJournalFile).parent_path()}) {
    RETURN_IF_ERROR(RemoveTree(ours));
  }
  if (UsesSystemd(system)) RETURN_IF_ERROR(system.RunChecked({"systemctl", "daemon-reload"}));
  return system.RunChecked({"groupdel", kServiceGroup});
}

}  // namespace jdbg::agent
