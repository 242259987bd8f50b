#include "agent/board/lease.h"

namespace jdbg::agent {

absl::StatusOr<std::unique_ptr<Lease>> Lease::Acquire(
    Leases& leases, const v1::LeaseRequest& request,
    const std::function<bool(const v1::LeaseEvent&)>& on_event) {
  ASSIGN_OR_RETURN(std::unique_ptr<Claim> claim, leases.Request(request));
  v1::LeaseEvent event;
  while (!event.has_granted()) {
    ASSIGN_OR_RETURN(event, claim->Next());
    if (!on_event(event)) return absl::CancelledError("the client left the queue");
  }
  return std::unique_ptr<Lease>(new Lease(std::move(claim), event.granted().software_preemption()));
}

void Lease::Watch(std::function<void(const std::string&)> on_lost) {
  is_watched_ = true;
  watcher_ = std::thread([this, on_lost = std::move(on_lost)] {
    absl::StatusOr<v1::LeaseEvent> event;
    for (event = claim_->Next(); event.ok() && !event->has_restored(); event = claim_->Next()) {
      if (event->has_revoked()) on_lost(event->revoked());
    }
    if (event.ok()) {
      restored_ = event->restored();
      return;
    }
    restored_.add_problems("the board's settings are restored when its service restarts");
    on_lost("the board's service ended, and the lease with it");
  });
}

const v1::Restored& Lease::End() {
  if (!is_watched_) Watch([](const std::string& /*reason*/) {});
  claim_->Release();
  if (watcher_.joinable()) watcher_.join();
  return restored_;
}

}  // namespace jdbg::agent
