#ifndef JDBG_AGENT_SESSIONS_KEEPER_H_
#define JDBG_AGENT_SESSIONS_KEEPER_H_

// A session's processes are children of a keeper, not of `serve`, so that none outlives the
// session, whoever dies first:
//
//   the program dies   the keeper ends whatever it left behind
//   `serve` dies       the keeper sees its socket close, and ends them all
//   the keeper dies    the kernel kills the program; the rest fall to `serve`, which ends them

#include "base/status.h"

namespace jdbg::agent {

// The keeper's socket to `serve`.
inline constexpr int kKeeperSocket = 3;
// Next is the lease's lifeline. The keeper only holds it, so that the board is not put back while
// the program runs. The descriptors for its process follow.
inline constexpr int kFirstProcessFd = kKeeperSocket + 2;

// The body of `jdbg-agent keep`.
absl::Status RunKeeper();

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_KEEPER_H_
