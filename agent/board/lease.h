#ifndef JDBG_AGENT_BOARD_LEASE_H_
#define JDBG_AGENT_BOARD_LEASE_H_

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "agent/board/leases.h"

namespace jdbg::agent {

// A claim that has been granted, as the session that has it sees it.
class Lease {
 public:
  // Waits for the board. `on_event` gets each `waiting` and the `granted`, and returns false when
  // nobody wants the board any more.
  static absl::StatusOr<std::unique_ptr<Lease>> Acquire(
      Leases& leases, const v1::LeaseRequest& request,
      const std::function<bool(const v1::LeaseEvent&)>& on_event);
  ~Lease() { End(); }

  bool software_preemption() const { return software_preemption_; }
  int lifeline() const { return claim_->lifeline(); }

  // Calls `on_lost`, on a thread of its own, if the claim is taken away.
  void Watch(std::function<void(const std::string& reason)> on_lost);

  // Gives the board back, and waits until it is as it was.
  const v1::Restored& End();

 private:
  Lease(std::unique_ptr<Claim> claim, bool software_preemption)
      : claim_(std::move(claim)), software_preemption_(software_preemption) {}

  const std::unique_ptr<Claim> claim_;
  const bool software_preemption_;
  bool is_watched_ = false;
  v1::Restored restored_;
  std::thread watcher_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_BOARD_LEASE_H_
