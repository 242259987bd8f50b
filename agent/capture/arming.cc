#include "agent/capture/arming.h"

#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "agent/capture/acting_user.h"
#include "agent/capture/record_store.h"
#include "agent/capture/unit.h"
#include "agent/faults/gpu_dumps.h"
#include "agent/faults/recorder_install.h"
#include "agent/platform/tegra.h"
#include "agent/probe/gpu_access.h"
#include "base/sha256.h"
#include "base/text.h"
#include "re2/re2.h"

namespace jdbg::agent {
namespace {

// Drop-ins are read in the order of their names, and `systemctl edit` makes override.conf.
constexpr const char* kDropInName = "zz-jdbg-capture.conf";

absl::Status CheckName(const std::string& name) {
  if (RE2::FullMatch(name, R"(\w[\w:.@-]{0,99})")) return absl::OkStatus();
  return absl::InvalidArgumentError(Printable(
      "'" + name +
      "' is not a valid name for a service\nUse up to 100 letters, digits and _ : . @ -"));
}

// LD_PRELOAD is split at colons, and the recorder has room only for a short path.
CaptureFolder FolderOf(const System& system, const ArmingRequest& request) {
  constexpr size_t kMaxBytes = 32;
  std::string name = absl::StrReplaceAll(request.name, {{":", "_"}});
  if (name.size() > kMaxBytes) {
    Sha256 digest;
    digest.Add(request.name);
    name =
        name.substr(0, kMaxBytes - 9) + "-" + absl::BytesToHexString(digest.Finish().substr(0, 4));
  }
  const bool is_systems = request.kind == v1::Capture::SYSTEM;
  return CaptureFolder((is_systems ? system.At(CaptureFolder::kSystemFolders)
                                   : CaptureFolder::UserFolders(request.agent_home)) /
                       name);
}

Environment ChooseDumpVariables(const System& system, const CaptureFolder& folder,
                                v1::Capture& capture) {
  Environment variables;
  if (!capture.dumps()) return variables;
  const DumpSupport support = ProbeDumpSupport(system, {});
  if (!support.obstacle.empty()) {
    capture.set_dumps(false);
    capture.add_warnings(Printable("a GPU fault will have no dump: " + support.obstacle));
    return variables;
  }
  const std::optional<TegraChip> chip = FindTegraChip(system);
  GpuDumps(folder.spool())
      .Enable(variables, /*is_full=*/false, support.has_flags, !chip || chip->sm >= 60);
  return variables;
}

// Each line begins with a dash, so that the service runs as before if the folder is gone.
std::string DropInText(const CaptureFolder& folder, const v1::Capture& capture, const Unit& unit) {
  // With a plus, as root and outside the service's own limits.
  const std::string command = absl::StrCat(capture.kind() == v1::Capture::SYSTEM ? "-+" : "-",
                                           folder.agent().string(), " capture ");
  std::string text = absl::StrCat(
      "# From `jdbg capture enable`. `jdbg capture disable` removes it.\n[Service]\n",
      "EnvironmentFile=-", folder.variables().string(), "\nExecStartPre=", command, "starting ",
      folder.path().string(), "\nExecStopPost=", command, "stopped ", folder.path().string(), "\n");
  // For any other service, this would make a mount namespace that it did not have.
  if (unit.is_confined())
    absl::StrAppend(&text, "ReadWritePaths=-", folder.spool().string(), " -",
                    folder.records().string(), "\n");
  return text;
}

absl::Status WriteVariables(const CaptureFolder& folder, const Unit& unit) {
  Environment variables = {{"LD_PRELOAD", unit.OwnPreload(folder.variables())}};
  PreloadRecorder(folder.path(), variables);
  const std::string text = absl::StrCat(
      "LD_PRELOAD=\"",
      absl::StrReplaceAll(variables["LD_PRELOAD"], {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"\n");
  if (ReadFile(folder.variables()).value_or("") == text) return absl::OkStatus();
  absl::Status written = WriteFileAtomically(folder.variables(), text, 0644);
  // On a full disk, the service gets its own variable and no recorder.
  if (!written.ok()) unlink(folder.variables().c_str());
  return written;
}

void DescribeUnit(const System& system, const Unit& unit, v1::Capture& capture) {
  const Path units = capture.kind() == v1::Capture::SYSTEM
                         ? system.At("/etc/systemd/system")
                         : Path(GetEnv("HOME")) / ".config/systemd/user";
  capture.set_drop_in(units / (unit.name() + ".d") / kDropInName);
  for (Path above = Path(capture.drop_in()).parent_path(); !IsFolder(above);
       above = above.parent_path())
    capture.add_made_folders(above);
  capture.set_program(Printable(unit.program().string()));
  if (RE2::FullMatch(unit.program().filename().string(), "docker.*|podman.*|nerdctl")) {
    capture.add_warnings(
        "it only starts a container, which jdbg does not see into\n`jdbg capture enable NAME "
        "--no-systemd` "
        "gives the options for the container.");
  } else if (const std::string reason = ReasonNotToRecord(unit.program()); !reason.empty()) {
    capture.add_warnings(absl::StrCat("the records of ", capture.program(),
                                      " will have no backtrace and no dump: ", reason));
  }
}

}  // namespace

absl::StatusOr<v1::Capture> FindService(const System& system, const std::string& name,
                                        bool only_users) {
  RETURN_IF_ERROR(CheckName(name));
  v1::Capture capture;
  absl::StatusOr<Unit> unit = Unit::Find(system, name, only_users);
  const bool is_users = only_users || !unit.ok();
  if (!unit.ok()) unit = Unit::Find(system, name, /*is_users=*/true);
  RETURN_IF_ERROR(unit.status());
  RETURN_IF_ERROR(unit->CheckReachable());
  capture.set_name(unit->name());
  capture.set_kind(is_users ? v1::Capture::USER : v1::Capture::SYSTEM);
  return capture;
}

absl::StatusOr<v1::Capture> Arm(const System& system, const ArmingRequest& request) {
  RETURN_IF_ERROR(CheckName(request.name));
  const CaptureFolder folder = FolderOf(system, request);
  // It stands in a unit and in LD_PRELOAD as it is, and the driver reads a % in it.
  if (!RE2::FullMatch(folder.path().string(), R"(/[\w/.@+-]{1,86})")) {
    return absl::InvalidArgumentError(
        Printable("the path " + folder.path().string() +
                  " is too long for capture, or has a special character\n"
                  "Give the board another --agent-home."));
  }
  const struct stat home = Lstat(request.agent_home / ".");
  const Account owner{home.st_uid, home.st_gid};
  if (IsFolder(folder.records()) && Lstat(folder.records()).st_uid != owner.user) {
    return absl::AlreadyExistsError(
        request.name +
        " already has capture enabled by another user, who owns its records\n"
        "Ask them to run `jdbg capture disable`.");
  }
  v1::Capture capture;
  *capture.mutable_made_folders() = folder.Read().value_or(v1::Capture()).made_folders();
  capture.set_format_version(1);
  capture.set_name(request.name);
  capture.set_kind(request.kind);
  capture.set_folder(folder.path());
  capture.set_library(RecorderPath(folder.path()));
  capture.set_dumps(request.dumps);
  const Environment dump_variables = ChooseDumpVariables(system, folder, capture);
  umask(S_IWGRP | S_IWOTH);
  if (request.kind == v1::Capture::NO_SYSTEMD) {
    RETURN_IF_ERROR(folder.Install(capture, dump_variables, owner, owner));
    return capture;
  }
  const bool is_users = request.kind == v1::Capture::USER;
  ASSIGN_OR_RETURN(const Unit unit, Unit::Find(system, request.name, is_users));
  ASSIGN_OR_RETURN(const Account service, is_users ? owner : unit.FindAccount());
  DescribeUnit(system, unit, capture);
  RETURN_IF_ERROR(folder.Install(capture, dump_variables, service, owner));
  RETURN_IF_ERROR(WriteVariables(folder, unit));
  RETURN_IF_ERROR(MakeFolders(Path(capture.drop_in()).parent_path(), 0755));
  RETURN_IF_ERROR(WriteFileAtomically(capture.drop_in(), DropInText(folder, capture, unit), 0644));
  RETURN_IF_ERROR(Unit::Reload(system, is_users));
  return capture;
}

absl::StatusOr<v1::Capture> Disarm(const System& system, const ArmingRequest& request) {
  RETURN_IF_ERROR(CheckName(request.name));
  const CaptureFolder folder = FolderOf(system, request);
  ASSIGN_OR_RETURN(const v1::Capture capture, folder.Read());
  if (!capture.drop_in().empty()) {
    RETURN_IF_ERROR(RemoveTree(capture.drop_in()));
    // One that has got other files since then stays.
    for (const std::string& made : capture.made_folders()) rmdir(made.c_str());
    // A user who is not logged in has no systemd that would have to be told.
    const absl::Status reloaded = Unit::Reload(system, capture.kind() == v1::Capture::USER);
    if (capture.kind() == v1::Capture::SYSTEM) RETURN_IF_ERROR(reloaded);
  }
  {
    const ActingUser owner(folder.records());
    RETURN_IF_ERROR(owner.status());
    const Path dumps = request.agent_home / "dumps";
    for (const v1::Evidence& record : RecordStore(folder.records()).List()) {
      RETURN_IF_ERROR(MakeFolders(dumps, S_IRWXU));
      RETURN_IF_ERROR(RecordStore(dumps).Copy(record));
      RecordStore(folder.records()).Remove(record.run().record());
    }
  }
  for (const Path& recording : folder.ListRecordings()) unlink(recording.c_str());
  RETURN_IF_ERROR(RemoveTree(folder.path()));
  rmdir(folder.path().parent_path().c_str());
  return capture;
}

absl::Status RefreshVariables(const System& system, const CaptureFolder& folder) {
  constexpr unsigned kSeconds = 10;
  alarm(kSeconds);
  ASSIGN_OR_RETURN(const v1::Capture capture, folder.Read());
  if (!IsFile(RecorderPath(folder.path()))) return RemoveTree(folder.variables());
  ASSIGN_OR_RETURN(const Unit unit,
                   Unit::Find(system, capture.name(), capture.kind() == v1::Capture::USER));
  return WriteVariables(folder, unit);
}

}  // namespace jdbg::agent
