#ifndef JDBG_AGENT_SESSIONS_SESSION_H_
#define JDBG_AGENT_SESSIONS_SESSION_H_

#include <poll.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "agent/board/lease.h"
#include "agent/platform/system.h"
#include "agent/sessions/kept_process.h"
#include "agent/sessions/output_log.h"
#include "agent/sessions/scratch_folder.h"
#include "agent/sessions/session_build.h"
#include "agent/sessions/session_io.h"
#include "agent/sessions/session_start.h"

namespace jdbg::agent {

// What a session holds until its processes are gone. Either may be null.
struct SessionClaims {
  std::unique_ptr<SessionBuild> build;
  std::unique_ptr<Lease> lease;
};

// One session, as sessions.proto describes it.
//
// One thread calls Run, which moves bytes to and from the processes and keeps the time. The current
// client has two more: one calls Apply and one NextEvent. Nothing blocks while holding the mutex.
class Session {
 public:
  // Stands for one client's call. It is void once that client has left or another has taken over.
  using Attachment = uint64_t;

  static absl::StatusOr<std::unique_ptr<Session>> Start(const SessionHome& home, std::string id,
                                                        v1::StartSession request,
                                                        SessionClaims claims);

  // Returns when the processes are gone and no client will ask for them again.
  void Run();

  // The new client's first event is `opened`.
  absl::StatusOr<Attachment> Attach(const v1::ResumeSession& resume);
  void Detach(Attachment attachment);
  absl::Status Apply(Attachment attachment, const v1::SessionRequest& request);
  // Waits for the next event. Returns nothing once the attachment is void.
  std::optional<v1::SessionEvent> NextEvent(Attachment attachment);

  // Ends the processes for a reason of the agent's own, which the client is then told.
  void Abort(const std::string& reason);

  v1::SessionSummary Summary() const;

  // Null for a session with no pin.
  SessionBuild* build() const { return build_.get(); }

 private:
  using Clock = std::chrono::steady_clock;

  Session(const System& system, std::string id, const v1::StartSession& request,
          SessionFolders folders, SessionIo io, KeptProcess process, SessionClaims claims,
          Deploy::Location location);

  void Finish(v1::Exit& exit);

  // These need the mutex.
  void EndProcesses();
  void DetachAndEnd(std::unique_lock<std::mutex>& lock);
  void KeepExit(const v1::Exit& exit);
  bool CanReadOutput() const;
  int PollTimeout() const;
  void MoveBytes();
  std::vector<pollfd> WatchList();
  std::optional<std::chrono::milliseconds> GraceLeft() const;
  void Notify();

  const System& system_;
  const std::string id_;
  const v1::Process subject_;
  const v1::SessionSummary summary_;
  const Clock::time_point started_ = Clock::now();
  const std::chrono::seconds grace_;
  const bool is_detached_;
  // Null for a program.
  const SessionFolders folders_;
  const std::unique_ptr<SessionBuild> build_;
  const Deploy::Location location_;
  KeptProcess process_;
  // Tells Run that there is more to do.
  const Wakeup wakeup_;

  mutable std::mutex mutex_;
  std::condition_variable has_event_;
  SessionIo io_;
  OutputLog output_;
  RunTimer timer_;
  // Events other than output, which they may overtake.
  std::deque<v1::SessionEvent> replies_;
  Attachment attachment_ = 0;
  // Counts clients. One that comes back has a new attachment, and its old epoch.
  uint64_t epoch_ = 0;
  // Unset while there is a client.
  std::optional<Clock::time_point> alone_since_ = Clock::now();
  bool ending_ = false;
  // Until Run has let the debugger finish its calls in the process that it is attached to.
  bool must_finish_calls_;
  std::string abort_reason_;
  std::optional<v1::Exit> exit_;
  bool all_output_read_ = false;
  bool exit_sent_ = false;

  // Last, because its thread calls Abort.
  const std::unique_ptr<Lease> lease_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_SESSION_H_
