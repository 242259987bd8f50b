#ifndef JDBG_AGENT_CAPTURE_COLLECTOR_H_
#define JDBG_AGENT_CAPTURE_COLLECTOR_H_

#include "agent/capture/capture_folder.h"
#include "agent/platform/system.h"

namespace jdbg::agent {

// `jdbg-agent collect`: the child of a process that has failed, which waits for it. In a container
// nothing outlives that process, so the record is whole when this returns.
absl::Status CollectCrash(const System& system, const CaptureFolder& folder);

// `jdbg-agent capture stopped`: after the service's last process. It records an end that no process
// could tell of, and adds to a record what the service had no right to read. systemd's variables
// say how the service ended.
absl::Status CollectAfterStop(const System& system, const CaptureFolder& folder);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_CAPTURE_COLLECTOR_H_
