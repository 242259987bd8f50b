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

// Null for a program, which needs none.
absl::StatusOr<std::unique_ptr<ScratchFolder>> MakeScratchFolder(const SessionHome& home,
                                                                 const std::string& id,
                                                                 const v1::StartSession& request);

// `lease` may be null.
absl::StatusOr<internal::KeeperStart> PrepareStart(const SessionHome& home,
                                                   const v1::StartSession& request,
                                                   const Lease* lease, const Path& scratch);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_SESSION_START_H_
