#ifndef JDBG_CLIENT_LIB_TARGET_BOARD_ADMIN_H_
#define JDBG_CLIENT_LIB_TARGET_BOARD_ADMIN_H_

// All that jdbg does on a board through sudo. Each asks for the password if sudo wants one and
// there is a terminal, and afterwards has the next command log in afresh, with its new groups.

#include <string>

#include "client/lib/target/transport.h"

namespace jdbg {

class BoardAdmin {
 public:
  explicit BoardAdmin(Transport transport) : transport_(std::move(transport)) {}

  // One of the service's states in proto/protocol.h. This one needs no root.
  absl::StatusOr<std::string> ServiceState() const;

  absl::Status InstallService();
  absl::Status UninstallService();
  absl::Status JoinGroup(const std::string& group);

 private:
  // `script` is for sh, which has the user's name as $1 and `argument` as $2.
  absl::Status RunAsRoot(const std::string& purpose, const char* script,
                         const std::string& argument);

  const Transport transport_;
  // Once given, it is used again.
  std::string password_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_TARGET_BOARD_ADMIN_H_
