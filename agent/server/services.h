#ifndef JDBG_AGENT_SERVER_SERVICES_H_
#define JDBG_AGENT_SERVER_SERVICES_H_

#include <grpcpp/impl/service_type.h>

#include <memory>
#include <vector>

#include "agent/platform/system.h"
#include "agent/server/home.h"
#include "agent/sessions/session_table.h"

namespace jdbg::agent {

// The gRPC faces of the agent. They only translate; the arguments must outlive them.
std::vector<std::unique_ptr<grpc::Service>> MakeServices(const Home& home, const System& system,
                                                         DeployStore& deploys, Leases& leases,
                                                         SessionTable& sessions);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SERVER_SERVICES_H_
