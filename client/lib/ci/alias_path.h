#ifndef JDBG_CLIENT_LIB_CI_ALIAS_PATH_H_
#define JDBG_CLIENT_LIB_CI_ALIAS_PATH_H_

// Tests hold absolute paths: in their commands, their generated files and their code. So a project
// is built for tests under a second path, which any user can make on a board too:
//
//   /tmp/jdbg-ID/host/home/ana/app   on the host, where `host` is a link to /
//                                    on a board, where `app` is a link to the deploy

#include <memory>
#include <string>

#include "client/lib/target/remote_session.h"

namespace jdbg::ci {

class AliasPath {
 public:
  // It is the same each time for a user, host and project, so that builds stay up to date.
  explicit AliasPath(const Path& project_root);

  // What tells this checkout from others.
  const std::string& id() const { return id_; }
  // What comes before the ordinary path.
  Path host() const { return folder() / "host"; }
  Path root() const { return Enter(project_root_); }
  // The second path of what lies in the project. Any other text is left as it is.
  std::string Enter(const std::string& path) const;
  // Makes each second path in the text an ordinary one.
  std::string Leave(const std::string& text) const;

  absl::Status MakeOnHost() const;
  void RemoveFromHost() const;
  // It lasts as long as the session.
  absl::StatusOr<std::unique_ptr<RemoteSession>> MakeOnBoard(AgentClient& agent, const Path& deploy,
                                                             uint32_t grace_seconds) const;

 private:
  Path folder() const { return "/tmp/jdbg-" + id_; }

  Path project_root_;
  std::string id_;
};

}  // namespace jdbg::ci

#endif  // JDBG_CLIENT_LIB_CI_ALIAS_PATH_H_
