#ifndef JDBG_AGENT_PROBE_IDENTITY_H_
#define JDBG_AGENT_PROBE_IDENTITY_H_

#include "agent/platform/system.h"
#include "jdbg/v1/board.pb.h"

namespace jdbg::agent {

v1::Identity Identify(const System& system, const Environment& environment);

// A toolkit that is later than the Jetson's driver brings a driver of its own, without which its
// programs do not start. This puts that first on the library path.
void UseUpgradedDriver(const System& system, Environment& environment);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PROBE_IDENTITY_H_
