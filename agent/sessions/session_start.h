#ifndef JDBG_AGENT_SESSIONS_SESSION_START_H_
#define JDBG_AGENT_SESSIONS_SESSION_START_H_

#include <memory>
#include <string>

#include "agent/board/lease.h"
#include "agent/platform/system.h"
#include "agent/sessions/scratch_folder.h"
#include "jdbg/internal/keeper.pb.h"

// Turns a client's request into what a session's keeper needs.

namespace jdbg::agent {

// What the sessions of one `serve` share.
struct SessionHome {
  const System& system;
  Path dumps;
  Path scratch_records;
  // For a request that has none.
  v1::LoginLimits limits;
};

// The process that the keeper starts.
v1::Process Subject(const v1::StartSession& request);

// Each is null if the session has no use for it.
struct SessionFolders {
  void Remove() const;

  std::unique_ptr<ScratchFolder> scratch;
  std::unique_ptr<ScratchFolder> recorder;
};

// Makes the folders too. `lease` may be null.
absl::StatusOr<internal::KeeperStart> PrepareStart(const SessionHome& home, const std::string& id,
                                                   v1::StartSession request, const Lease* lease,
                                                   SessionFolders& folders);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_SESSION_START_H_
