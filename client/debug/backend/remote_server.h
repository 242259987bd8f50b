#ifndef JDBG_CLIENT_DEBUG_BACKEND_REMOTE_SERVER_H_
#define JDBG_CLIENT_DEBUG_BACKEND_REMOTE_SERVER_H_

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/debug/backend/debugger_choice.h"
#include "client/lib/remote/board_root.h"
#include "client/lib/remote/tunnel.h"
#include "client/lib/target/launch.h"

namespace jdbg::debug {

// cuda-gdbserver on the board, ready for a debugger on the host: the tunnel to it, and the host's
// copies of the board's files. A debug session and jdbg-gdb both start theirs here.
class RemoteServer {
 public:
  struct Options {
    // Gets the socket and the copies.
    Path folder;
    Path jdbg_home;
    v1::SessionNote note;
    RemoteSession::Handlers handlers;
    // Called on the tunnel's thread.
    std::function<void(const std::string&)> on_warning;
  };

  // Waits for the board.
  static absl::StatusOr<std::unique_ptr<RemoteServer>> Start(AgentClient& board,
                                                             const DebuggerChoice& choice,
                                                             const Launch& launch, Options options);

  remote::BoardRoot& root() { return root_; }
  remote::Tunnel& tunnel() { return *tunnel_; }
  RemoteSession& session() { return tunnel_->session(); }
  const Path& socket() const { return socket_; }

 private:
  RemoteServer(AgentClient& board, const Launch& launch, const Options& options);

  const Path socket_;
  remote::BoardRoot root_;
  std::unique_ptr<remote::Tunnel> tunnel_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_BACKEND_REMOTE_SERVER_H_
