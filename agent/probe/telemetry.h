#ifndef JDBG_AGENT_PROBE_TELEMETRY_H_
#define JDBG_AGENT_PROBE_TELEMETRY_H_

#include "agent/platform/system.h"
#include "jdbg/v1/board.pb.h"

namespace jdbg::agent {

// In bytes. Zero when unknown.
uint64_t AvailableMemory(const System& system);

// What any user can read. It takes a fifth of a second, over which the CPUs' load is measured.
v1::Telemetry ReadTelemetry(const System& system, const Environment& environment);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PROBE_TELEMETRY_H_
