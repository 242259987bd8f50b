#ifndef JDBG_CLIENT_LIB_REPORTS_FETCH_H_
#define JDBG_CLIENT_LIB_REPORTS_FETCH_H_

#include <string>
#include <vector>

#include "client/lib/target/agent_client.h"

namespace jdbg::reports {

// Copies the board's files that match the globs into `destination`, and returns them. A glob is
// absolute, or relative to `folder`; `**` spans folders. It warns of one that matches nothing.
absl::StatusOr<std::vector<Path>> FetchMatches(AgentClient& agent, const Path& folder,
                                               const std::vector<std::string>& globs,
                                               const Path& destination);

}  // namespace jdbg::reports

#endif  // JDBG_CLIENT_LIB_REPORTS_FETCH_H_
