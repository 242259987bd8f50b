#ifndef JDBG_AGENT_PLATFORM_POWER_MODES_H_
#define JDBG_AGENT_PLATFORM_POWER_MODES_H_

// nvpmodel's modes. An id means something else on each board, so people choose by name.

#include <map>
#include <string>
#include <vector>

#include "agent/platform/system.h"

namespace jdbg::agent {

struct PowerMode {
  std::string id;
  std::string name;
  // Which parts of the GPU are switched off. Changing these takes a reboot.
  std::map<std::string, std::string> gating_masks;
};

// Empty on a board that has none.
std::vector<PowerMode> ListPowerModes(const System& system);

// Its id and name.
absl::StatusOr<PowerMode> CurrentPowerMode(const System& system);

struct PowerModeChange {
  PowerMode from;
  PowerMode to;
};

// Fails for a mode that the board lacks, or that cannot be entered and left without a reboot.
absl::StatusOr<PowerModeChange> ChoosePowerMode(const System& system, const std::string& name);

// Never agrees to a reboot. The mode lasts across boots.
absl::Status SetPowerMode(const System& system, const std::string& id);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PLATFORM_POWER_MODES_H_
