#include "agent/platform/display_manager.h"

#include "absl/strings/match.h"

namespace jdbg::agent {
namespace {

// An alias of gdm3 or lightdm, whichever the board uses.
constexpr const char* kUnit = "display-manager.service";

std::string UpstartJob(const System& system) {
  return Path(system.Read("/etc/X11/default-display-manager").value_or("lightdm")).filename();
}

}  // namespace

absl::StatusOr<std::optional<bool>> IsDisplayRunning(const System& system) {
  const InitSystem init = system.init_system();
  if (init == InitSystem::kNone) return std::nullopt;
  if (init == InitSystem::kUpstart) {
    // "lightdm start/running, process 812". The part before the slash is its goal.
    ASSIGN_OR_RETURN(const CommandResult job,
                     system.Run({"initctl", "status", UpstartJob(system)}));
    if (!job.exit.ok()) return std::nullopt;
    return absl::StrContains(job.output, " start/");
  }
  ASSIGN_OR_RETURN(const CommandResult unit,
                   system.Run({"systemctl", "show", "--property=LoadState,ActiveState", kUnit}));
  const auto has = [&](const char* property) { return absl::StrContains(unit.output, property); };
  if (has("ActiveState=activ") || has("ActiveState=reloading")) return true;
  if (has("LoadState=not-found") || has("LoadState=masked")) return std::nullopt;
  if (has("ActiveState=")) return false;
  return absl::FailedPreconditionError("systemd does not say whether the display manager runs");
}

absl::Status SetDisplayRunning(const System& system, bool running) {
  const char* verb = running ? "start" : "stop";
  if (system.init_system() == InitSystem::kUpstart) {
    return system.RunChecked({"initctl", verb, UpstartJob(system)});
  }
  // Short sessions in a row would run into systemd's limit on starts.
  if (running) system.Run({"systemctl", "reset-failed", kUnit}).IgnoreError();
  return system.RunChecked({"systemctl", verb, kUnit});
}

}  // namespace jdbg::agent
