#include "agent/board/settings.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/board/clock_plans.h"
#include "agent/platform/display_manager.h"
#include "agent/platform/power_modes.h"
#include "agent/platform/tegra.h"
#include "base/desktop.h"

namespace jdbg::agent {
namespace {

Entry MakeEntry(Entry::Kind kind, const std::string& old_value, const std::string& new_value) {
  Entry entry;
  entry.set_kind(kind);
  entry.set_old_value(old_value);
  entry.set_new_value(new_value);
  return entry;
}

absl::StatusOr<SettingWrites> PlanDisplay(const v1::LeaseRequest& request, const System& system,
                                          const std::vector<Entry>& /*in_force*/) {
  ASSIGN_OR_RETURN(const std::optional<bool> running, IsDisplayRunning(system));
  if (!running.value_or(false)) return SettingWrites();
  const auto& desktops = request.desktop_boot_ids();
  if (std::count(desktops.begin(), desktops.end(), system.Read(kBootIdFile)) > 0) {
    return absl::FailedPreconditionError(
        "jdbg runs on the desktop that it would stop\nRun it from another machine, or from a text "
        "console (Ctrl-Alt-F3). Or leave the desktop running, with --display keep.");
  }
  return SettingWrites{
      .state = kDisplayStopped,
      .entries = {MakeEntry(Entry::KIND_DISPLAY_MANAGER, kDisplayRunning, kDisplayStopped)}};
}

bool DependsOnPowerMode(const Entry& entry) {
  return entry.kind() == Entry::KIND_POWER_MODE ||
         absl::EndsWith(entry.change().setting(), " clock");
}

absl::StatusOr<SettingWrites> PlanPowerMode(const std::string& name, const System& system,
                                            const std::vector<Entry>& in_force) {
  if (ListPowerModes(system).empty()) return SettingWrites{.lack = "the board has no power modes"};
  ASSIGN_OR_RETURN(const PowerModeChange change, ChoosePowerMode(system, name));
  if (change.to.id == change.from.id) return SettingWrites();
  if (std::any_of(in_force.begin(), in_force.end(), DependsOnPowerMode)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "your lease already holds the mode ", change.from.name,
        ", or clocks pinned in it\nEnd your other session, or run `jdbg board restore`."));
  }
  SettingWrites plan{.state = absl::StrCat(change.to.name, ", was ", change.from.name)};
  // The old mode brings back its own limits, which may not be the ones that the user had.
  KeepClockLimits(system, plan);
  plan.entries.push_back(MakeEntry(Entry::KIND_POWER_MODE, change.from.id, change.to.id));
  return plan;
}

SettingWrites PlanWatchdog(const System& system) {
  SettingWrites plan{.state = "off"};
  for (const Path gpu : {"/sys/kernel/debug/gpu.0", "/sys/kernel/debug/gk20a.0"}) {
    // It reads N while any debugger is active, too. So N is left alone, and Y is not checked.
    Entry* entry =
        FindTegraChip(system) ? plan.Set(system, gpu / "timeouts_enabled", "N") : nullptr;
    if (entry == nullptr) continue;
    entry->set_is_volatile(true);
    return plan;
  }
  return {.lack = "this GPU's driver has no such control"};
}

absl::StatusOr<SettingWrites> PlanServiceWatchdogs(const System& system,
                                                   const std::vector<Entry>& /*in_force*/) {
  Entry entry = MakeEntry(Entry::KIND_SERVICE_WATCHDOGS, "", "no");
  ASSIGN_OR_RETURN(*entry.mutable_old_value(), ReadValue(system, entry));
  return SettingWrites{.state = "off", .entries = {entry}};
}

}  // namespace

std::vector<Setting> RequestedSettings(const v1::LeaseRequest& request) {
  const v1::BoardSettings& wanted = request.settings();
  std::vector<Setting> settings;
  const auto add = [&](bool is_wanted, const char* name, SettingWrites (*plan)(const System&)) {
    if (!is_wanted) return;
    settings.push_back({name, [plan](const System& system, const auto&) { return plan(system); }});
  };
  if (wanted.stop_display()) {
    settings.push_back({"display manager", std::bind_front(PlanDisplay, std::cref(request))});
  }
  // Before the clocks, which are pinned at the mode's ceilings.
  if (!wanted.power_mode().empty()) {
    settings.push_back({"power mode", std::bind_front(PlanPowerMode, wanted.power_mode())});
  }
  if (wanted.disable_service_watchdogs()) {
    settings.push_back({"service watchdogs", PlanServiceWatchdogs});
  }
  add(wanted.disable_watchdog(), "GPU watchdog", PlanWatchdog);
  add(wanted.disable_rail_gating(), "rail gating", PlanRailGating);
  add(wanted.pin_cpu_clock(), "CPU clock", PlanCpuClock);
  add(wanted.pin_gpu_clock(), "GPU clock", PlanGpuClock);
  add(wanted.pin_memory_clock(), "memory clock", PlanMemoryClock);
  return settings;
}

}  // namespace jdbg::agent
