#include "agent/probe/checks.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "agent/platform/power_modes.h"
#include "base/temp_folder.h"
#include "base/text.h"
#include "proto/findings.h"

namespace jdbg::agent {
namespace {

// cuda-gdb unpacks each of a program's cubins there.
constexpr uint64_t kTempBytesWanted = 100'000'000;

}  // namespace

v1::Finding CheckPtraceScope(const System& system) {
  constexpr const char* kCheck = "ptrace scope";
  constexpr const char* kFix = "On the board: sudo sysctl kernel.yama.ptrace_scope=0";
  const int64_t scope = system.ReadNumber("/proc/sys/kernel/yama/ptrace_scope").value_or(0);
  if (scope >= 3) {
    return Failed(kCheck, "kernel.yama.ptrace_scope is 3, so nobody can debug anything",
                  "Set it to 0 or 1 in the board's /etc/sysctl.d, and reboot.");
  }
  if (scope == 0 || geteuid() == 0)
    return Passed(kCheck, "programs can be started and attached to");
  if (scope == 1) {
    return Warning(kCheck,
                   "kernel.yama.ptrace_scope is 1, so a debugger can start a program, but cannot "
                   "attach to one",
                   kFix);
  }
  return Failed(kCheck, "kernel.yama.ptrace_scope is 2, so only root can debug", kFix);
}

v1::Finding CheckTempFolder(const System& system, const Environment& environment) {
  constexpr const char* kCheck = "temp folder";
  constexpr const char* kOtherFolder = "Give `jdbg debug` another with --env TMPDIR=FOLDER.";
  const std::string chosen = ValueOf(environment, "TMPDIR");
  const Path folder = chosen.empty() ? "/tmp" : chosen;
  struct statvfs disk {};
  if (!TempFolder::Create(system.At(folder)).ok() ||
      statvfs(system.At(folder).c_str(), &disk) != 0) {
    return Failed(kCheck,
                  "cuda-gdb needs " + folder.string() + ", and this user cannot write there",
                  kOtherFolder);
  }
  const Path shared = folder / "cuda-dbg";
  if (system.Exists(shared) && !TempFolder::Create(system.At(shared)).ok()) {
    return Failed(kCheck, "another user's cuda-gdb left " + shared.string() + " closed to this one",
                  "On the board: sudo chmod 777 " + shared.string());
  }
  if ((disk.f_flag & ST_NOEXEC) != 0) {
    return Warning(kCheck, folder.string() + " is mounted noexec, and cuda-gdb may fail there",
                   kOtherFolder);
  }
  const uint64_t free = uint64_t{disk.f_bavail} * disk.f_frsize;
  const std::string room = absl::StrCat(folder.string(), " has ", FormatBytes(free), " free");
  if (free >= kTempBytesWanted) return Passed(kCheck, room);
  return Warning(kCheck, room + ", and cuda-gdb unpacks a program's kernels there", kOtherFolder);
}

v1::Finding CheckPowerMode(const System& system, const std::string& name) {
  constexpr const char* kCheck = "power mode";
  if (ListPowerModes(system).empty()) {
    return Warning(kCheck, "the board has no power modes", "Leave that setting out.");
  }
  const absl::StatusOr<PowerModeChange> change = ChoosePowerMode(system, name);
  if (!change.ok())
    return Explained(kCheck, v1::Finding::SEVERITY_ERROR, change.status().message());
  return Passed(kCheck, change->to.name + " takes no reboot");
}

}  // namespace jdbg::agent
