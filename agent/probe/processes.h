#ifndef JDBG_AGENT_PROBE_PROCESSES_H_
#define JDBG_AGENT_PROBE_PROCESSES_H_

#include "agent/platform/system.h"
#include "jdbg/v1/agent.pb.h"

namespace jdbg::agent {

// The processes are always this kernel's own, whatever the system's root.
absl::StatusOr<v1::ListProcessesResponse> ListProcesses(const System& system,
                                                        const v1::ListProcessesRequest& request);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PROBE_PROCESSES_H_
