#ifndef JDBG_AGENT_BOARD_CLOCK_PLANS_H_
#define JDBG_AGENT_BOARD_CLOCK_PLANS_H_

// jdbg writes what jetson_clocks would, file by file. That script can fail and still exit 0, and
// what it stores is good for one power mode only.

#include "agent/board/plan.h"

namespace jdbg::agent {

SettingWrites PlanCpuClock(const System& system);
SettingWrites PlanGpuClock(const System& system);
SettingWrites PlanMemoryClock(const System& system);
SettingWrites PlanRailGating(const System& system);

// Records each value that a change of power mode resets.
void KeepClockLimits(const System& system, SettingWrites& plan);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_BOARD_CLOCK_PLANS_H_
