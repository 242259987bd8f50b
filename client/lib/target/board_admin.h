#ifndef JDBG_CLIENT_LIB_TARGET_BOARD_ADMIN_H_
#define JDBG_CLIENT_LIB_TARGET_BOARD_ADMIN_H_

// All that jdbg does on a board through sudo. Each asks for the password if sudo wants one and
// there is a terminal, and afterwards has the next command log in afresh, with its new groups.

#include <string>
#include <vector>

#include "client/lib/target/transport.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg {

class BoardAdmin {
 public:
  explicit BoardAdmin(Transport transport) : transport_(std::move(transport)) {}

  // One of the service's states in proto/protocol.h. This one needs no root.
  absl::StatusOr<std::string> ServiceState() const;

  absl::Status InstallService();
  absl::Status UninstallService();
  absl::Status JoinGroup(const std::string& group);
  // `action` is one of `jdbg-agent capture`. It uses sudo only to change a system's service.
  absl::StatusOr<v1::Capture> ChangeCapture(const std::string& action, const v1::Capture& capture);

 private:
  // `script` is for sh, which has the user's name as $1, and then the arguments. Returns its
  // output.
  absl::StatusOr<std::string> RunAsRoot(const std::string& purpose, const char* script,
                                        const std::vector<std::string>& arguments);

  const Transport transport_;
  // Once given, it is used again.
  std::string password_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_TARGET_BOARD_ADMIN_H_
