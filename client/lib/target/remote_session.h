#ifndef JDBG_CLIENT_LIB_TARGET_REMOTE_SESSION_H_
#define JDBG_CLIENT_LIB_TARGET_REMOTE_SESSION_H_

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>

#include "client/lib/target/agent_client.h"
#include "client/lib/target/launch.h"

namespace jdbg {

// The client's end of a session in the agent. Thread-safe. A thread of its own receives, and the
// handlers run on it; a slow handler slows the program down rather than losing its output. When
// the link is lost, that thread makes a new one for as long as the session's grace time, and every
// stream goes on from the byte that it had reached.
class RemoteSession {
 public:
  // The way in which the program or debugger ended, or the failure that hides it.
  using Outcome = absl::StatusOr<ExitStatus>;

  struct Handlers {
    std::function<void(v1::Stream, absl::string_view)> on_output;
    // Optional. Called once, after the last output.
    std::function<void(const Outcome&)> on_end;
    // Optional. This one runs on the threads that start and destroy the session.
    LeaseListener on_lease;
    // Optional. Called before any output, in place of a plain warning.
    std::function<void(const std::string&)> on_warning;
    // Optional. While evidence takes long to write.
    std::function<void(const std::string&)> on_progress;
    // Output of these counts against its stream's window until Acknowledge is called for it.
    std::set<v1::Stream> acknowledged_later;
  };

  static absl::StatusOr<std::unique_ptr<RemoteSession>> Start(AgentClient& agent,
                                                              const v1::StartSession& start,
                                                              Handlers handlers);
  // Takes a session over from any other client. Output goes on from what that one had shown.
  static absl::StatusOr<std::unique_ptr<RemoteSession>> Resume(AgentClient& agent,
                                                               const v1::SessionSummary& kept,
                                                               Handlers handlers);
  // Starts a session, and leaves it to its grace time.
  static absl::StatusOr<v1::SessionEvent::Opened> StartAndLeave(AgentClient& agent,
                                                                const v1::StartSession& start,
                                                                const LeaseListener& on_lease);
  // Ends the session, and waits until its processes are gone.
  ~RemoteSession();

  const v1::SessionEvent::Opened& opened() const { return opened_; }

  // Once the session is over, all of these do nothing.
  // Waits while the process is a whole window behind. One thread at a time for each stream.
  void Send(v1::Stream stream, absl::string_view data);
  // Whether sending one read's worth would not wait.
  bool HasRoom(v1::Stream stream);
  void CloseInput(v1::Stream stream);
  // Says that the stream's next `bytes` have been dealt with. See `acknowledged_later`.
  void Acknowledge(v1::Stream stream, size_t bytes);
  // For a session that is about to end.
  void LimitReconnectTimeout(absl::Duration limit);
  void Signal(int signal);
  void Resize(const v1::TerminalSize& size);
  // Takes back what was sent to the program's terminal and not read.
  std::string ReclaimInput();
  void End();
  // Has the agent record where the program is, and then end it.
  void Snapshot();

  // Nothing if the session still runs after `timeout`.
  std::optional<Outcome> WaitFor(absl::Duration timeout);
  Outcome Wait() { return *WaitFor(absl::InfiniteDuration()); }
  // Ends the session when the job is cancelled.
  Outcome WaitUnlessCancelled();
  // The agent's last word. Only after the wait; empty if the link was lost.
  const v1::Exit& exit() const { return exit_; }

 private:
  // What the agent has not acknowledged, and so may need again.
  struct Input {
    uint64_t end() const { return start + bytes.size(); }
    bool HasRoom() const;
    void DropBefore(uint64_t offset);

    uint64_t start = 0;
    std::string bytes;
    bool is_closed = false;
  };

  // Offsets in one stream of output.
  struct Output {
    uint64_t received = 0;
    uint64_t consumed = 0;
    // The agent has dropped all before this.
    uint64_t acknowledged = 0;
  };

  static absl::StatusOr<std::unique_ptr<RemoteSession>> Open(AgentClient& agent,
                                                             const v1::SessionRequest& first,
                                                             uint32_t grace_seconds,
                                                             Handlers handlers);
  RemoteSession(AgentClient& agent, std::unique_ptr<SessionCall> call,
                v1::SessionEvent::Opened opened, uint32_t grace_seconds, Handlers handlers);

  void Write(const v1::SessionRequest& request);
  // For a request that does no harm twice. It is sent again on each new link.
  void SendOnEachReconnect(const v1::SessionRequest& request);
  void Receive();
  absl::Status ReceiveUntilExit();
  absl::Status Reattach();
  void Deliver(const v1::Chunk& chunk);

  AgentClient& agent_;
  const v1::SessionEvent::Opened opened_;
  const Handlers handlers_;
  const Reconnector::SessionId reconnect_id_;

  // It belongs to the receiving thread.
  v1::Exit exit_;

  // Taken before `mutex_`. Only the receiving thread changes the call.
  std::mutex write_mutex_;
  std::unique_ptr<SessionCall> call_;
  std::map<v1::Stream, Output> outputs_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<v1::Stream, Input> inputs_;
  std::map<v1::SessionRequest::RequestCase, v1::SessionRequest> standing_;
  std::optional<int> unsent_signal_;
  std::optional<std::string> reclaimed_;
  std::optional<Outcome> outcome_;

  std::jthread receiver_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_TARGET_REMOTE_SESSION_H_
