#include "agent/server/serve.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <csignal>

#include "absl/strings/str_cat.h"
#include "agent/files/tree_switch.h"
#include "agent/server/service_access.h"
#include "agent/server/services.h"
#include "agent/sessions/login_limits.h"
#include "agent/sessions/process_tree.h"
#include "agent/sessions/scratch_folder.h"
#include "base/log.h"
#include "base/signal_queue.h"
#include "base/version.h"
#include "proto/protocol.h"

namespace jdbg::agent {
namespace {

constexpr uint64_t kLogFileBytes = 256 << 10;
constexpr absl::Duration kIdleCheckInterval = absl::Minutes(10);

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
Fd WaitUntilTimeToStop(const Home& home, const SignalQueue& stop_signals, bool exit_when_idle) {
  while (!WaitReadable({stop_signals.fd()}, kIdleCheckInterval)) {
    if (!exit_when_idle) continue;
    absl::StatusOr<Fd> idle = home.TryLockIdle();
    // Any other failure means that the folder is gone, and no client can come.
    if (!absl::IsUnavailable(idle.status())) return std::move(idle).value_or(Fd());
  }
  return {};
}

}  // namespace

absl::Status Serve(const Home& home, const System& system, bool exit_when_idle) {
  const absl::StatusOr<Fd> serving = home.TryLockServing();
  if (absl::IsUnavailable(serving.status())) {
    return absl::AlreadyExistsError("an agent already serves " + home.folder().string() +
                                    "\nEnd it with `jdbg-agent stop`.");
  }
  RETURN_IF_ERROR(serving.status());
  // The agent works without its log, as on a full disk.
  LogToFile(home.log(), kLogFileBytes).IgnoreError();
  Log(kLogMessage, absl::StrCat("jdbg-agent ", Version(), " serves"));
  ScratchFolder::RemoveAbandoned(home.scratch_records());
  AdoptOrphans();
  const v1::LoginLimits login_limits = ReadLimits(getpid());
  LiftOwnLimits();
  const SignalQueue stop_signals({SIGTERM, SIGINT, SIGHUP});
  DeployStore deploys(home.deploys(), StartSwitchGuard);
  // After a kill, a power cut or an upgrade.
  for (Deploy* const deploy : deploys.List()) deploy->SyncAndCleanUp();
  const std::unique_ptr<Leases> leases = ReachBoardService(system);
  SessionTable sessions({system, home.dumps(), home.scratch_records(), login_limits});
  const std::vector<std::unique_ptr<grpc::Service>> services =
      MakeServices(home, system, deploys, *leases, sessions);
  const std::unique_ptr<grpc::Server> server = Listen(services);
  if (server == nullptr) {
    return absl::UnavailableError("cannot listen on a socket in " + home.folder().string());
  }
  const Fd idle = WaitUntilTimeToStop(home, stop_signals, exit_when_idle);
  Log(kLogMessage, idle.valid() ? "stopping, since nobody uses it" : "stopping, as asked");
  sessions.Close();
  // Long enough for a program to be killed and its client to be told.
  server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(7));
  return absl::OkStatus();
}

}  // namespace jdbg::agent
