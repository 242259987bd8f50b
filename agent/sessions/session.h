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
#include "agent/sessions/plumbing.h"
#include "agent/sessions/scratch_folder.h"

namespace jdbg::agent {

// What the sessions of one `serve` share.
struct SessionHome {
  const System& system;
  Path dumps;
  Path scratch_records;
  // That of the login. A program that uses select() must not get a higher one.
  uint64_t descriptor_limit;
};

// One session, as sessions.proto describes it.
//
// One thread calls Run, which moves bytes to and from the processes and keeps the time. The current
// client has two more: one calls Apply and one NextEvent. Nothing blocks while holding the mutex.
class Session {
 public:
  // Stands for one client's call. It is void once that client has left or another has taken over.
  using Attachment = uint64_t;

  // `lease` may be null.
  static absl::StatusOr<std::unique_ptr<Session>> Start(const SessionHome& home, std::string id,
                                                        const v1::StartSession& request,
                                                        std::unique_ptr<Lease> lease);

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

 private:
  using Clock = std::chrono::steady_clock;

  Session(const System& system, std::string id, const v1::StartSession& request,
          std::unique_ptr<ScratchFolder> scratch, Plumbing plumbing, KeptProcess process,
          std::unique_ptr<Lease> lease);

  v1::Exit Finish();

  // These need the mutex.
  void EndProcesses();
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
  // Null for a program.
  const std::unique_ptr<ScratchFolder> scratch_;
  KeptProcess process_;
  // Tells Run that there is more to do.
  const Wakeup wakeup_;

  mutable std::mutex mutex_;
  std::condition_variable has_event_;
  Plumbing plumbing_;
  OutputLog output_;
  // Events other than output, which they may overtake.
  std::deque<v1::SessionEvent> replies_;
  Attachment attachment_ = 0;
  // Counts clients. One that comes back has a new attachment, and its old turn.
  uint64_t turn_ = 0;
  // Unset while there is a client.
  std::optional<Clock::time_point> alone_since_ = Clock::now();
  bool ending_ = false;
  std::string abort_reason_;
  std::optional<v1::Exit> exit_;
  bool all_output_read_ = false;
  bool exit_sent_ = false;

  // Last, because its thread calls Abort.
  const std::unique_ptr<Lease> lease_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_SESSION_H_
