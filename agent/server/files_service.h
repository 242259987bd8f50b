#ifndef JDBG_AGENT_SERVER_FILES_SERVICE_H_
#define JDBG_AGENT_SERVER_FILES_SERVICE_H_

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "agent/files/deploy_store.h"
#include "agent/platform/system.h"

namespace jdbg::agent {

std::unique_ptr<grpc::Service> MakeFilesService(DeployStore& store, const System& system,
                                                const Path& home);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SERVER_FILES_SERVICE_H_
