#include "agent/platform/tegra.h"

#include <array>

#include "absl/strings/str_split.h"

namespace jdbg::agent {
namespace {

// Carrier boards replace the board's entry in `compatible`, so only the chip's is reliable.
constexpr std::array<TegraChip, 8> kChips = {{
    {"nvidia,tegra124", "Tegra K1", 32},
    {"nvidia,tegra210", "Tegra X1", 53},
    {"nvidia,tegra186", "Tegra X2", 62},
    {"nvidia,tegra194", "Xavier", 72},
    {"nvidia,tegra234", "Orin", 87},
    {"nvidia,tegra23x", "Orin", 87},
    {"nvidia,tegra264", "Thor", 110},
    {"nvidia,tegra26x", "Thor", 110},
}};

ClockOverride OldOverride(const std::string& clock) {
  const Path folder = "/sys/kernel/debug/clock/override." + clock;
  return {folder / "state", folder / "rate", folder / "rate", folder / "max", /*locks_last=*/true};
}

std::optional<ClockOverride> FirstPresent(const System& system,
                                          const std::vector<ClockOverride>& candidates) {
  for (const ClockOverride& candidate : candidates) {
    if (system.Exists(candidate.lock)) return candidate;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> ReadCompatible(const System& system) {
  return absl::StrSplit(system.Read("/proc/device-tree/compatible").value_or(""), '\0');
}

std::optional<TegraChip> FindTegraChip(const System& system) {
  for (const std::string& entry : ReadCompatible(system)) {
    for (const TegraChip& chip : kChips) {
      if (entry == chip.compatible) return chip;
    }
  }
  return std::nullopt;
}

std::vector<Path> CpuFolders(const System& system) {
  return system.List("/sys/devices/system/cpu", R"(cpu\d+)");
}

std::vector<Path> GpuClockFolders(const System& system) {
  if (!FindTegraChip(system)) return {};
  return system.List("/sys/class/devfreq", R"([0-9a-f]+\.(gpu|g[a-z]\d\d[a-z])|gpu-\w+-\d+)");
}

std::optional<ClockOverride> FindGpuClockOverride(const System& system) {
  return FirstPresent(system, {OldOverride("gbus")});
}

std::optional<ClockOverride> FindMemoryClockOverride(const System& system) {
  const Path firmware = "/sys/kernel/debug/bpmp/debug/clk/emc";
  const Path x1 = "/sys/kernel/debug/clk/override.emc";
  return FirstPresent(system, {{firmware / "mrq_rate_locked", firmware / "rate", firmware / "rate",
                                firmware / "max_rate"},
                               {x1 / "clk_state", x1 / "clk_update_rate", x1 / "clk_rate",
                                "/sys/kernel/debug/tegra_bwmgr/emc_max_rate"},
                               OldOverride("emc")});
}

}  // namespace jdbg::agent
