#ifndef JDBG_CLIENT_FRONTENDS_API_SERVICE_H_
#define JDBG_CLIENT_FRONTENDS_API_SERVICE_H_

#include <memory>
#include <string>

#include "client/frontends/api/call_watcher.h"
#include "client/frontends/api/event_log.h"
#include "client/frontends/editor/session_host.h"
#include "grpcpp/impl/codegen/service_type.h"

namespace jdbg::api {

// debug.proto's service. Each call only passes its request on: to an operation, or to the session.
std::unique_ptr<grpc::Service> MakeDebugService(const std::string& target,
                                                editor::SessionHost& host, EventLog& log,
                                                CallWatcher& calls);

}  // namespace jdbg::api

#endif  // JDBG_CLIENT_FRONTENDS_API_SERVICE_H_
