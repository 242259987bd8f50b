#include "client/debug/backend/remote_server.h"

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "client/debug/backend/setup.h"

namespace jdbg::debug {

RemoteServer::RemoteServer(AgentClient& board, const Launch& launch, const Options& options)
    : socket_(options.folder / "server"),
      root_(board, {.folder = options.folder / "root",
                    .working_folder = launch.folder,
                    .jdbg_home = options.jdbg_home,
                    .on_progress = board.job().progress()}) {}

absl::StatusOr<std::unique_ptr<RemoteServer>> RemoteServer::Start(AgentClient& board,
                                                                  const DebuggerChoice& choice,
                                                                  const Launch& launch,
                                                                  Options options) {
  std::unique_ptr<RemoteServer> server(new RemoteServer(board, launch, options));
  remote::Tunnel::Options tunnel{
      .start = launch.SessionSettings(),
      .handlers = std::move(options.handlers),
      .socket = server->socket_,
      .on_missing_library = [warn = options.on_warning](const absl::Status& error) {
        warn(absl::StrCat("A library will lack its symbols: ", error.message()));
      }};
  tunnel.handlers.on_lease = launch.on_lease;
  *tunnel.start.mutable_note() = options.note;
  *tunnel.start.mutable_debugger() =
      ServerProcess(choice.server.path(), board.login_environment(), launch);
  ASSIGN_OR_RETURN(tunnel.word_bytes, server->root_.ProvideProgram(launch.program));
  ASSIGN_OR_RETURN(server->tunnel_, remote::Tunnel::Start(board, server->root_, std::move(tunnel)));
  return server;
}

}  // namespace jdbg::debug
