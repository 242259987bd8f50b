#ifndef JDBG_AGENT_CAPTURE_UNIT_H_
#define JDBG_AGENT_CAPTURE_UNIT_H_

#include <string>

#include "agent/capture/capture_folder.h"
#include "agent/platform/system.h"

namespace jdbg::agent {

// A service of systemd, the system's or the user's own.
class Unit {
 public:
  static absl::StatusOr<Unit> Find(const System& system, const std::string& name, bool is_users);
  static absl::Status Reload(const System& system, bool is_users);

  // Whatever alias it was found by.
  const std::string& name() const { return properties_.at("Id"); }
  Path program() const;
  // Who it runs as.
  absl::StatusOr<Account> FindAccount() const;
  // Not OK if it could not reach a capture's folder.
  absl::Status CheckReachable() const;
  // Its files are read-only unless it is told otherwise.
  bool is_confined() const;

  // The LD_PRELOAD that its own settings give it. `ours` is a file of variables to leave out.
  std::string OwnPreload(const Path& ours) const;

 private:
  explicit Unit(const System& system) : system_(&system) {}

  std::string Get(const std::string& name) const { return ValueOf(properties_, name); }

  const System* system_;
  // One that comes several times has a line for each.
  Environment properties_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_CAPTURE_UNIT_H_
