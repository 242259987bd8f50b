#ifndef JDBG_AGENT_PROBE_IDENTITY_H_
#define JDBG_AGENT_PROBE_IDENTITY_H_

#include "agent/platform/system.h"
#include "jdbg/v1/board.pb.h"

namespace jdbg::agent {

v1::Identity Identify(const System& system, const Environment& environment);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PROBE_IDENTITY_H_
