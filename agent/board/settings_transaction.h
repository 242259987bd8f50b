#ifndef JDBG_AGENT_BOARD_SETTINGS_TRANSACTION_H_
#define JDBG_AGENT_BOARD_SETTINGS_TRANSACTION_H_

#include <vector>

#include "agent/board/settings.h"

namespace jdbg::agent {

// Changes the board, and puts it back. Each old value is in the journal before it is replaced, so
// a new SettingsTransaction can put back whatever an earlier one left. For one thread at a time.
class SettingsTransaction {
 public:
  explicit SettingsTransaction(System& system) : system_(system) {}

  // Makes all of the request's settings, or none.
  absl::StatusOr<v1::LeaseEvent::Granted> Apply(const v1::LeaseRequest& request);

  // Puts back all that is in the journal, newest first.
  v1::Restored Restore();

  std::vector<v1::Change> InForce() const;

 private:
  absl::Status Load();
  absl::Status Make(const Setting& setting, v1::LeaseEvent::Granted& granted);
  // Leaves the first `kept` entries, and those that cannot be put back.
  v1::Restored RollBack(size_t kept);
  absl::Status PutBack(const Entry& entry);

  System& system_;
  bool is_loaded_ = false;
  std::vector<Entry> entries_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_BOARD_SETTINGS_TRANSACTION_H_
