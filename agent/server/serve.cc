#include "agent/server/serve.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <csignal>

#include "agent/server/services.h"
#include "agent/sessions/process_tree.h"
#include "proto/protocol.h"

namespace jdbg::agent {
namespace {

constexpr timespec kIdleCheckInterval = {.tv_sec = 600};

std::unique_ptr<grpc::Server> Listen(const std::vector<std::unique_ptr<grpc::Service>>& services) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.AddListeningPort(std::string("unix:") + Home::kSocket, grpc::InsecureServerCredentials());
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kPingIntervalMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMs);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  for (const auto& service : services) builder.RegisterService(service.get());
  return builder.BuildAndStart();
}

// Returns the lock that keeps new clients waiting, if the reason to stop is idleness.
Fd WaitUntilTimeToStop(const Home& home, const sigset_t& stop_signals, bool exit_when_idle) {
  while (sigtimedwait(&stop_signals, nullptr, &kIdleCheckInterval) < 0) {
    if (errno != EAGAIN || !exit_when_idle) continue;
    absl::StatusOr<Fd> idle = home.TryLockIdle();
    // Any other failure means that the folder is gone, and no client can come.
    if (!absl::IsUnavailable(idle.status())) return std::move(idle).value_or(Fd());
  }
  return {};
}

}  // namespace

absl::Status Serve(const Home& home, bool exit_when_idle) {
  const absl::StatusOr<Fd> serving = home.TryLockServing();
  if (absl::IsUnavailable(serving.status())) {
    return absl::AlreadyExistsError("an agent already serves " + home.folder().string() +
                                    "\nEnd it with `jdbg-agent stop`.");
  }
  RETURN_IF_ERROR(serving.status());
  AdoptOrphans();
  // Before any thread exists, so that all inherit the mask.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  for (int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&stop_signals, number);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  SessionTable sessions;
  const std::vector<std::unique_ptr<grpc::Service>> services = MakeServices(home, sessions);
  const std::unique_ptr<grpc::Server> server = Listen(services);
  if (server == nullptr) {
    return absl::UnavailableError("cannot listen on a socket in " + home.folder().string());
  }
  const Fd idle = WaitUntilTimeToStop(home, stop_signals, exit_when_idle);
  sessions.Close();
  // Long enough for a program to be killed and its client to be told.
  server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(7));
  return absl::OkStatus();
}

}  // namespace jdbg::agent
