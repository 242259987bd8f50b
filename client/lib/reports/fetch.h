#ifndef JDBG_CLIENT_LIB_REPORTS_FETCH_H_
#define JDBG_CLIENT_LIB_REPORTS_FETCH_H_

#include <string>
#include <vector>

#include "client/lib/target/agent_client.h"

namespace jdbg::reports {

struct FetchedFiles {
  std::vector<Path> copies;
  // The board's files and folders that match, or may hold a match, but may not be read.
  std::vector<std::string> unreadable;
};

// Copies the board's files that match the glob into `destination`. The glob is absolute, or
// relative to `folder`; `**` spans folders. A file may grow meanwhile, but any other change to it
// is an error. After an error, `destination` may hold partial files.
absl::StatusOr<FetchedFiles> FetchMatches(AgentClient& agent, const Path& folder,
                                          const std::string& glob, const Path& destination);

}  // namespace jdbg::reports

#endif  // JDBG_CLIENT_LIB_REPORTS_FETCH_H_
