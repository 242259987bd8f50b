#ifndef JDBG_CLIENT_LIB_REMOTE_TUNNEL_H_
#define JDBG_CLIENT_LIB_REMOTE_TUNNEL_H_

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "client/lib/remote/board_root.h"
#include "client/lib/remote/request_cache.h"
#include "client/lib/target/remote_session.h"

namespace jdbg::remote {

// cuda-gdbserver in a session on the board, offered to one debugger on a local socket. No port is
// opened, and the protocol outlasts the link as the session does. It has a thread of its own.
class Tunnel {
 public:
  struct Options {
    // Its `debugger` is the server, talking on its standard streams.
    v1::StartSession start;
    // They get all but the protocol itself.
    RemoteSession::Handlers handlers;
    Path socket;
    size_t word_bytes = 0;
    // The debugger then lacks that library's symbols, and goes on.
    std::function<void(const absl::Status&)> on_missing_library;
  };

  // `root` must outlive the tunnel.
  static absl::StatusOr<std::unique_ptr<Tunnel>> Start(AgentClient& board, BoardRoot& root,
                                                       Options options);
  ~Tunnel();

  RemoteSession& session() { return *session_; }
  // The debugger's requests, and those of them that crossed the link.
  uint64_t requests_made() const { return requests_made_; }
  uint64_t requests_sent() const { return requests_sent_; }

 private:
  Tunnel(BoardRoot& root, Options options, Fd listener);

  void OnOutput(v1::Stream stream, absl::string_view data);
  void Relay();
  void ToDebugger(absl::string_view bytes) const;
  void ToServer(const std::vector<std::string>& requests);

  const Options options_;
  const Fd listener_;
  // These belong to the tunnel's thread.
  Fd debugger_;
  RequestCache cache_;

  std::atomic<uint64_t> requests_made_ = 0;
  std::atomic<uint64_t> requests_sent_ = 0;
  const Wakeup stop_;
  const Wakeup has_replies_;
  std::mutex mutex_;
  std::string replies_;

  std::unique_ptr<RemoteSession> session_;
  std::jthread thread_;
};

}  // namespace jdbg::remote

#endif  // JDBG_CLIENT_LIB_REMOTE_TUNNEL_H_
