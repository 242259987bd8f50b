#include "agent/capture/acting_user.h"

#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

namespace jdbg::agent {

// With an id that is not valid, these calls only return the present one.
ActingUser::ActingUser(const Path& folder)
    : user_before_(setfsuid(-1)), group_before_(setfsgid(-1)) {
  if (geteuid() != 0) return;
  setfsuid(0);
  const struct stat owner = Lstat(folder);
  setfsgid(owner.st_gid);
  setfsuid(owner.st_uid);
  if (static_cast<uid_t>(setfsuid(-1)) != owner.st_uid)
    status_ = absl::PermissionDeniedError("cannot act as the owner of " + folder.string());
}

ActingUser::~ActingUser() {
  setfsuid(user_before_);
  setfsgid(group_before_);
}

}  // namespace jdbg::agent
