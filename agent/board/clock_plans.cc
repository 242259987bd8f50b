#include "agent/board/clock_plans.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "agent/platform/tegra.h"

namespace jdbg::agent {
namespace {

constexpr int64_t kMega = 1'000'000;
constexpr const char* kOnlyTegra =
    "jdbg changes only a Jetson's own GPU and memory, never a card's";

std::string PinnedAt(int64_t mhz) { return absl::StrCat("pinned at ", mhz, " MHz"); }

// The CPUs of a cluster share one folder of limits.
std::vector<Path> CpuClockFolders(const System& system) {
  std::vector<Path> folders;
  std::set<Path> seen;
  for (const Path& cpu : CpuFolders(system)) {
    std::error_code error;
    const Path real = std::filesystem::canonical(system.At(cpu / "cpufreq"), error);
    if (!error && system.Read(cpu / "online") != "0" && seen.insert(real).second) {
      folders.push_back(cpu / "cpufreq");
    }
  }
  return folders;
}

// Raises PREFIXmin_freq to PREFIXmax_freq, and returns that.
int64_t RaiseFloor(const System& system, const std::string& prefix, SettingWrites& plan) {
  const std::optional<int64_t> ceiling = system.ReadNumber(prefix + "max_freq");
  if (ceiling) plan.Set(system, prefix + "min_freq", std::to_string(*ceiling));
  return ceiling.value_or(0);
}

void Override(const System& system, const ClockOverride& clock, int64_t rate, SettingWrites& plan) {
  if (!clock.locks_last) plan.Set(system, clock.lock, "1");
  if (Entry* entry = plan.Set(system, clock.rate, std::to_string(rate))) {
    entry->set_path(clock.set_rate);
    if (clock.set_rate != clock.rate) entry->set_shown_in(clock.rate);
    entry->set_is_volatile(true);
  }
  if (clock.locks_last) plan.Set(system, clock.lock, "1");
  plan.state = PinnedAt(rate / kMega);
}

// The file, and the value that keeps the GPU powered.
std::optional<std::pair<Path, std::string>> FindRailControl(const System& system) {
  const std::optional<TegraChip> chip = FindTegraChip(system);
  if (!chip) return std::nullopt;
  std::vector<Path> devices;
  for (const Path& folder : GpuClockFolders(system)) devices.push_back(folder / "device");
  devices.insert(devices.end(), {"/sys/devices/platform/gpu.0", "/sys/devices/gpu.0"});
  for (const Path& device : devices) {
    if (system.Exists(device / "railgate_enable")) return {{device / "railgate_enable", "0"}};
  }
  // On any machine but a Thor, this address would be a card's.
  if (!system.Exists("/sys/class/devfreq/gpu-gpc-0")) return std::nullopt;
  return {{"/sys/bus/pci/devices/0000:01:00.0/power/control", "on"}};
}

}  // namespace

SettingWrites PlanCpuClock(const System& system) {
  const std::vector<Path> folders = CpuClockFolders(system);
  if (folders.empty()) return {.lack = "the board's CPUs have no clock control"};
  SettingWrites plan;
  plan.Set(system, "/sys/module/qos/parameters/enable", "0");
  for (const Path& cluster : system.List("/sys/kernel/debug/tegra_cpufreq", "._CLUSTER")) {
    plan.Set(system, cluster / "cc3/enable", "0");
  }
  // A parameter that is a flag reads as Y or N.
  for (Entry& entry : plan.entries) {
    if (entry.old_value() == "Y" || entry.old_value() == "N") entry.set_new_value("N");
  }
  int64_t fastest = 0;
  for (const Path& folder : folders) {
    fastest = std::max(fastest, RaiseFloor(system, folder / "scaling_", plan));
  }
  for (const Path& cpu : CpuFolders(system)) {
    if (system.Read(cpu / "online") == "0") continue;
    for (const Path& state : system.List(cpu / "cpuidle", R"(state\d+)")) {
      plan.Set(system, state / "disable", "1");
    }
  }
  plan.state = PinnedAt(fastest / 1000);
  return plan;
}

SettingWrites PlanGpuClock(const System& system) {
  if (!FindTegraChip(system)) return {.lack = kOnlyTegra};
  // A GPU whose rail is cut takes no frequency.
  SettingWrites plan{.entries = PlanRailGating(system).entries};
  for (const Path& folder : GpuClockFolders(system)) {
    const int64_t ceiling = RaiseFloor(system, folder / "", plan);
    if (plan.state.empty()) plan.state = PinnedAt(ceiling / kMega);
  }
  if (!plan.state.empty()) return plan;
  const std::optional<ClockOverride> clock = FindGpuClockOverride(system);
  const std::optional<int64_t> rate = clock ? system.ReadNumber(clock->max_rate) : std::nullopt;
  if (!clock || !rate) {
    return {.lack =
                "the GPU has no clock control yet\nIt appears once a program has used the GPU."};
  }
  Override(system, *clock, *rate, plan);
  return plan;
}

SettingWrites PlanMemoryClock(const System& system) {
  if (!FindTegraChip(system)) return {.lack = kOnlyTegra};
  // From JetPack 7 on.
  if (const std::string folder = "/sys/class/devfreq/bwmgr/"; system.Exists(folder + "min_freq")) {
    SettingWrites plan;
    plan.state = PinnedAt(RaiseFloor(system, folder, plan) / kMega);
    return plan;
  }
  const std::optional<ClockOverride> clock = FindMemoryClockOverride(system);
  int64_t rate = clock ? system.ReadNumber(clock->max_rate).value_or(0) : 0;
  if (!clock || rate == 0) {
    return {.lack = "found no control for it\nCheck that debugfs is mounted on /sys/kernel/debug."};
  }
  for (const char* file :
       {"/sys/kernel/nvpmodel_emc_cap/emc_iso_cap", "/sys/kernel/nvpmodel_clk_cap/emc",
        "/sys/class/devfreq/bwmgr/max_freq"}) {
    if (const int64_t cap = system.ReadNumber(file).value_or(0); cap > 0)
      rate = std::min(rate, cap);
  }
  SettingWrites plan;
  // Or an Orin's bandwidth manager moves the rate back.
  plan.Set(system, "/sys/kernel/debug/bpmp/debug/bwmgr/bwmgr_halt", "1");
  Override(system, *clock, rate, plan);
  return plan;
}

SettingWrites PlanRailGating(const System& system) {
  if (!FindTegraChip(system)) return {.lack = kOnlyTegra};
  const auto control = FindRailControl(system);
  SettingWrites plan{.state = "off"};
  if (!control || plan.Set(system, control->first, control->second) == nullptr) {
    plan.lack = "the GPU has no such control";
  }
  return plan;
}

// They are put back in reverse: a CPU must be online to take limits, and a floor needs its ceiling.
void KeepClockLimits(const System& system, SettingWrites& plan) {
  if (const auto control = FindRailControl(system)) plan.Keep(system, control->first);
  std::vector<std::string> prefixes;
  for (const Path& folder : GpuClockFolders(system)) prefixes.push_back(folder / "");
  for (const Path& folder : CpuClockFolders(system)) prefixes.push_back(folder / "scaling_");
  for (const std::string& prefix : prefixes) {
    plan.Keep(system, prefix + "min_freq");
    plan.Keep(system, prefix + "max_freq");
  }
  for (const Path& cpu : CpuFolders(system)) plan.Keep(system, cpu / "online");
}

}  // namespace jdbg::agent
