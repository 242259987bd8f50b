#include "client/lib/remote/tunnel.h"

#include <sys/socket.h>

#include <tuple>

#include "absl/strings/str_cat.h"
#include "base/unix_socket.h"
#include "client/lib/remote/packets.h"

namespace jdbg::remote {

absl::StatusOr<std::unique_ptr<Tunnel>> Tunnel::Start(AgentClient& board, BoardRoot& root,
                                                      Options options) {
  ASSIGN_OR_RETURN(Fd listener, ListenOnSocket(options.socket));
  options.start.set_is_debug_server(true);
  std::unique_ptr<Tunnel> tunnel(new Tunnel(root, std::move(options), std::move(listener)));
  RemoteSession::Handlers handlers = tunnel->options_.handlers;
  handlers.on_output = std::bind_front(&Tunnel::OnOutput, tunnel.get());
  ASSIGN_OR_RETURN(tunnel->session_,
                   RemoteSession::Start(board, tunnel->options_.start, std::move(handlers)));
  tunnel->thread_ = std::jthread(&Tunnel::Relay, tunnel.get());
  return tunnel;
}

Tunnel::Tunnel(BoardRoot& root, Options options, Fd listener)
    : options_(std::move(options)),
      listener_(std::move(listener)),
      cache_({.to_debugger = [this](const std::string& reply) { ToDebugger(FramePacket(reply)); },
              .to_server = std::bind_front(&Tunnel::ToServer, this),
              .on_libraries =
                  [this, &root](const std::vector<std::string>& paths) {
                    const absl::Status provided = root.Provide(paths);
                    if (!provided.ok()) options_.on_missing_library(provided);
                  }},
             options_.word_bytes) {}

Tunnel::~Tunnel() { stop_.Raise(); }

void Tunnel::OnOutput(v1::Stream stream, absl::string_view data) {
  if (stream != v1::STREAM_DEBUGGER_OUTPUT) return options_.handlers.on_output(stream, data);
  const std::lock_guard lock(mutex_);
  absl::StrAppend(&replies_, data);
  has_replies_.Raise();
}

void Tunnel::Relay() {
  if (WaitReadable({stop_.fd(), listener_.get()}) == stop_.fd()) return;
  debugger_ = Fd(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  PacketReader from_debugger;
  PacketReader from_server;
  while (true) {
    const std::optional<int> ready = WaitReadable({stop_.fd(), has_replies_.fd(), debugger_.get()});
    if (ready == stop_.fd()) return;
    if (ready == has_replies_.fd()) {
      std::unique_lock lock(mutex_);
      has_replies_.Clear();
      const std::string bytes = std::exchange(replies_, "");
      lock.unlock();
      for (const Piece& piece : from_server.Add(bytes)) {
        piece.is_packet ? cache_.FromServer(piece.bytes) : ToDebugger(piece.bytes);
      }
      continue;
    }
    const std::string bytes = ReadSome(debugger_.get()).value_or("");
    if (bytes.empty()) return session_->CloseInput(v1::STREAM_DEBUGGER_INPUT);
    for (const Piece& piece : from_debugger.Add(bytes)) {
      requests_made_ += piece.is_packet ? 1 : 0;
      piece.is_packet ? cache_.FromDebugger(piece.bytes)
                      : session_->Send(v1::STREAM_DEBUGGER_INPUT, piece.bytes);
    }
  }
}

// A debugger that has gone is noticed at the next read.
void Tunnel::ToDebugger(absl::string_view bytes) const {
  std::ignore = WriteAll(debugger_.get(), bytes);
}

void Tunnel::ToServer(const std::vector<std::string>& requests) {
  std::string bytes;
  for (const std::string& request : requests) bytes += FramePacket(request);
  requests_sent_ += requests.size();
  session_->Send(v1::STREAM_DEBUGGER_INPUT, bytes);
}

}  // namespace jdbg::remote
