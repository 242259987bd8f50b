#ifndef JDBG_AGENT_SERVER_SERVICE_ACCESS_H_
#define JDBG_AGENT_SERVER_SERVICE_ACCESS_H_

#include <memory>

#include "agent/board/leases.h"
#include "agent/platform/system.h"

namespace jdbg::agent {

// The leases of the root service, looked for afresh at each call. With none in reach, they are
// those of a queue in this process, which changes nothing and says why.
std::unique_ptr<Leases> ReachBoardService(const System& system);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SERVER_SERVICE_ACCESS_H_
