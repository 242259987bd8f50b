#include "client/frontends/api/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/statusor.h"
#include "base/fd.h"
#include "base/status.h"
#include "base/subprocess.h"
#include "base/unix_socket.h"
#include "client/frontends/api/call_watcher.h"
#include "client/frontends/api/event_log.h"
#include "client/frontends/api/service.h"
#include "client/frontends/editor/session_host.h"
#include "client/frontends/terminal/signal_watcher.h"

namespace jdbg::api {
namespace {

constexpr int kMaxRequestBytes = 1 << 20;

absl::StatusOr<Fd> ListenPrivately(const Path& socket) {
  const mode_t kind = Lstat(socket).st_mode;
  if (kind != 0 && (!S_ISSOCK(kind) || ConnectToSocket(socket).ok())) {
    return absl::AlreadyExistsError(socket.string() + " is in use\nName another with --socket.");
  }
  absl::StatusOr<Fd> listener = ListenOnSocket(socket);
  RETURN_IF_ERROR(WithNextStep(listener.status(), "Name another with --socket."));
  if (chmod(socket.c_str(), 0600) != 0) return ErrnoError("protect " + socket.string());
  return listener;
}

// The socket's mode came only after it was made.
void AcceptThisUser(const Fd& listener, grpc::Server& server) {
  Fd connection(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (const std::optional<ucred> peer = PeerOf(connection); peer && peer->uid == geteuid()) {
    grpc::AddInsecureChannelFromFd(&server, connection.Release());
  }
}

}  // namespace

absl::Status Serve(const ServerOptions& options) {
  const Wakeup stop;
  const SignalWatcher signals({SIGINT, SIGTERM, SIGHUP}, [&](int) { stop.Raise(); });
  ASSIGN_OR_RETURN(const Fd listener, ListenPrivately(options.socket));
  absl::Cleanup remove = [&] { unlink(options.socket.c_str()); };
  if (!WriteAll(STDOUT_FILENO, options.socket.string() + "\n")) return ErrnoError("write the path");
  const int input = options.ends_with_input ? STDIN_FILENO : kNullFd;

  EventLog log;
  CallWatcher calls;
  editor::SessionHost host(options.target, std::bind_front(&EventLog::Add, &log));
  const std::unique_ptr<grpc::Service> service = MakeDebugService(options.target, host, log, calls);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.RegisterService(service.get());
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) return absl::InternalError("cannot start gRPC");

  while (true) {
    const std::optional<int> ready = WaitReadable({stop.fd(), listener.get(), input});
    if (ready == listener.get()) {
      AcceptThisUser(listener, *server);
    } else if (ready == stop.fd() || ReadSome(input).value_or("").empty()) {
      break;
    }
  }
  calls.CancelAll();
  host.End();
  log.Close();
  std::move(remove).Invoke();
  server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(1));
  return absl::OkStatus();
}

}  // namespace jdbg::api
