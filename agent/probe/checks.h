#ifndef JDBG_AGENT_PROBE_CHECKS_H_
#define JDBG_AGENT_PROBE_CHECKS_H_

// What a session needs of the board's system.

#include "agent/platform/system.h"
#include "jdbg/v1/board.pb.h"

namespace jdbg::agent {

v1::Finding CheckPtraceScope(const System& system);
v1::Finding CheckTempFolder(const System& system, const Environment& environment);
v1::Finding CheckPowerMode(const System& system, const std::string& name);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PROBE_CHECKS_H_
