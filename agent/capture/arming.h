#ifndef JDBG_AGENT_CAPTURE_ARMING_H_
#define JDBG_AGENT_CAPTURE_ARMING_H_

#include <string>

#include "agent/capture/capture_folder.h"
#include "agent/platform/system.h"

namespace jdbg::agent {

struct ArmingRequest {
  v1::Capture::Kind kind;
  std::string name;
  // Its owner owns the records.
  Path agent_home;
  bool dumps = true;
};

// Says whose service it is, the system's first. It needs no root.
absl::StatusOr<v1::Capture> FindService(const System& system, const std::string& name,
                                        bool only_users);

// Neither restarts anything. A system's service needs root. Disarming moves the records to the
// owner's own crash store.
absl::StatusOr<v1::Capture> Arm(const System& system, const ArmingRequest& request);
absl::StatusOr<v1::Capture> Disarm(const System& system, const ArmingRequest& request);

// Before each start of the service, whose own LD_PRELOAD may have changed.
absl::Status RefreshVariables(const System& system, const CaptureFolder& folder);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_CAPTURE_ARMING_H_
