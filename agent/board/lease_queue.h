#ifndef JDBG_AGENT_BOARD_LEASE_QUEUE_H_
#define JDBG_AGENT_BOARD_LEASE_QUEUE_H_

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "agent/board/leases.h"
#include "agent/board/settings_transaction.h"

namespace jdbg::agent {

// Gives the board to one holder at a time, in the order of asking. It must outlive its claims.
//
// It has no thread of its own. The board is changed by the caller whose turn has come, and put back
// by the holder's last claim to end; neither holds the mutex meanwhile.
class LeaseQueue final : public Leases {
 public:
  // With no transaction, it only keeps the order.
  explicit LeaseQueue(SettingsTransaction* transaction) : transaction_(transaction) {}

  absl::StatusOr<std::unique_ptr<Claim>> Request(const v1::LeaseRequest& request) override;
  absl::StatusOr<v1::LeaseStatus> Status() override;
  absl::StatusOr<v1::Restored> Restore(const v1::RestoreRequest& request) override;

  // If the board is free, puts back whatever is still in the journal.
  v1::Restored RestoreIfFree();
  // Refuses claims from now on, if there are none. Returns whether it does.
  bool CloseIfUnused();
  // Refuses claims from now on, revokes all, and waits until they have ended.
  void Close(const std::string& reason);

 private:
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;
  class QueuedClaim;

  struct Ticket {
    v1::LeaseRequest request;
    uint64_t number = 0;
    // When it asked, then when it got the board.
    Clock::time_point since = Clock::now();
    bool has_waited = false;
    bool is_granted = false;
    bool is_released = false;
    std::string revocation;
    // Set once it has been told of the revocation.
    std::optional<Clock::time_point> must_end_by;
  };
  using Tickets = std::list<Ticket>;

  // These need the mutex.
  absl::StatusOr<v1::LeaseEvent> AwaitTurn(Lock& lock, Ticket& ticket);
  absl::StatusOr<v1::LeaseEvent> Grant(Lock& lock, Ticket& ticket);
  // Nothing, once it is time to leave.
  std::optional<v1::LeaseEvent> AwaitEnd(Lock& lock, Ticket& ticket);
  v1::Restored Leave(Lock& lock, Tickets::iterator ticket);
  v1::Restored PutBack(Lock& lock);
  template <typename Action>
  auto WithBoard(Lock& lock, const Action& action);
  bool IsTurnOf(const Ticket& ticket) const;
  std::optional<v1::Holder> CurrentHolder() const;
  v1::LeaseEvent::Waiting DescribeWait(const Ticket& ticket) const;

  SettingsTransaction* const transaction_;

  std::mutex mutex_;
  std::condition_variable changed_;
  // In the order of asking. Those that are granted all have one holder.
  Tickets tickets_;
  uint64_t tickets_issued_ = 0;
  Clock::time_point held_since_;
  // Some thread is using the transaction.
  bool is_changing_ = false;
  bool is_closed_ = false;
  std::vector<v1::Change> in_force_;
  v1::Restored last_restored_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_BOARD_LEASE_QUEUE_H_
