#ifndef JDBG_AGENT_CAPTURE_ACTING_USER_H_
#define JDBG_AGENT_CAPTURE_ACTING_USER_H_

#include <sys/types.h>

#include "base/files.h"

namespace jdbg::agent {

// While it lives, root has only the rights of the folder's owner to files. So a link that this user
// has put there cannot lead root elsewhere. For anyone else it does nothing.
class ActingUser {
 public:
  explicit ActingUser(const Path& folder);
  ActingUser(const ActingUser&) = delete;
  ActingUser& operator=(const ActingUser&) = delete;
  ~ActingUser();

  // Not OK if root lacks the right to change, as in some services.
  const absl::Status& status() const { return status_; }

 private:
  uid_t user_before_;
  gid_t group_before_;
  absl::Status status_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_CAPTURE_ACTING_USER_H_
