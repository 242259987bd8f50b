#ifndef JDBG_AGENT_SERVER_LEASE_SERVICE_H_
#define JDBG_AGENT_SERVER_LEASE_SERVICE_H_

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "agent/board/leases.h"
#include "agent/platform/system.h"

namespace jdbg::agent {

// The gRPC face of `leases`. The arguments must outlive it.
std::unique_ptr<grpc::Service> MakeLeaseService(Leases& leases, const System& system);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SERVER_LEASE_SERVICE_H_
