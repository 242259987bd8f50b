#ifndef JDBG_AGENT_PLATFORM_TEGRA_H_
#define JDBG_AGENT_PLATFORM_TEGRA_H_

// Where a Tegra has what. Each function probes, since one release serves several chips and drivers.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/platform/system.h"

namespace jdbg::agent {

struct TegraChip {
  const char* compatible;
  const char* name;
  uint32_t sm;
};

// The entries of the device tree's `compatible`: the board's, then the chip's.
std::vector<std::string> ReadCompatible(const System& system);
// Unset on any other machine.
std::optional<TegraChip> FindTegraChip(const System& system);

// /sys/devices/system/cpu/cpuN, for each that is online or not.
std::vector<Path> CpuFolders(const System& system);
// The devfreq folders of the Tegra's own GPU, never those of a card. Thor has two.
std::vector<Path> GpuClockFolders(const System& system);

// The files through which root fixes the rate of a clock, in Hz.
struct ClockOverride {
  Path lock;
  Path set_rate;
  Path rate;
  Path max_rate;
  // A TK1 takes the rate, then the lock.
  bool locks_last = false;
};

// Only where there is no devfreq: the TK1 and an early TX1.
std::optional<ClockOverride> FindGpuClockOverride(const System& system);
std::optional<ClockOverride> FindMemoryClockOverride(const System& system);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PLATFORM_TEGRA_H_
