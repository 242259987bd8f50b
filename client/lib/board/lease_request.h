#ifndef JDBG_CLIENT_LIB_BOARD_LEASE_REQUEST_H_
#define JDBG_CLIENT_LIB_BOARD_LEASE_REQUEST_H_

#include <string>
#include <vector>

#include "client/lib/project/board_options.h"
#include "client/lib/target/agent_client.h"

namespace jdbg {

// $JDBG_HOLDER, else the CI job, else USER@HOST.
std::string HolderName();

// A Tegra before the X2 cannot preempt a kernel. A breakpoint there would freeze the desktop, and
// the watchdog would end the kernel.
bool CannotShareWithDesktop(const v1::Gpu& gpu);

// `debugged` has the GPUs whose kernels will be debugged, and decides what `auto` means.
absl::StatusOr<v1::LeaseRequest> MakeLeaseRequest(const AgentClient& agent,
                                                  const BoardOptions& options,
                                                  const std::string& purpose,
                                                  const std::vector<v1::Gpu>& debugged);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BOARD_LEASE_REQUEST_H_
