#include "agent/board/lease_queue.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "proto/lease_text.h"
#include "proto/protocol.h"

namespace jdbg::agent {
namespace {

using std::chrono::seconds;

constexpr std::chrono::milliseconds kHeartbeat{400};
// Longer than a keeper takes to kill a program that ignores SIGTERM.
constexpr seconds kTimeToEnd{7};
constexpr size_t kMaxClaims = 256;

// Other users' terminals will show it.
absl::Status CheckText(const char* what, const std::string& text) {
  if (text.size() <= kMaxLeaseTextBytes && Printable(text) == text &&
      !absl::StrContains(text, '\n')) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat("the ", what, " is not plain text of up to ",
                                                 kMaxLeaseTextBytes,
                                                 " bytes\nChoose a simpler one."));
}

absl::Status CheckRequest(const v1::LeaseRequest& request) {
  if (request.holder().empty()) return absl::InvalidArgumentError("a lease needs a holder");
  RETURN_IF_ERROR(CheckText("holder's name", request.holder()));
  RETURN_IF_ERROR(CheckText("lease's purpose", request.purpose()));
  RETURN_IF_ERROR(CheckText("power mode's name", request.settings().power_mode()));
  if (v1::BoardSettings::GetReflection()->GetUnknownFields(request.settings()).empty()) {
    return absl::OkStatus();
  }
  return absl::UnimplementedError(
      "the board's service is too old for one of the settings\nUpgrade it with `jdbg target add`.");
}

uint32_t SecondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration_cast<seconds>(std::chrono::steady_clock::now() - start).count();
}

void AddClaim(const v1::LeaseRequest& request, v1::Holder& holder) {
  holder.set_name(request.holder());
  holder.add_purposes(request.purpose());
  holder.set_grace_seconds(std::max(holder.grace_seconds(), request.grace_seconds()));
}

}  // namespace

class LeaseQueue::QueuedClaim final : public Claim {
 public:
  QueuedClaim(LeaseQueue& queue, Tickets::iterator ticket) : queue_(queue), ticket_(ticket) {}

  ~QueuedClaim() override {
    Lock lock(queue_.mutex_);
    if (!has_left_) Leave(lock);
  }

  absl::StatusOr<v1::LeaseEvent> Next() override {
    Lock lock(queue_.mutex_);
    if (has_left_) return absl::CancelledError("the claim has ended");
    if (!ticket_->is_granted) {
      absl::StatusOr<v1::LeaseEvent> event = queue_.AwaitTurn(lock, *ticket_);
      if (!event.ok()) Leave(lock);
      return event;
    }
    if (const std::optional<v1::LeaseEvent> event = queue_.AwaitEnd(lock, *ticket_)) return *event;
    v1::LeaseEvent last;
    *last.mutable_restored() = Leave(lock);
    return last;
  }

  void Release() override {
    const Lock lock(queue_.mutex_);
    if (!has_left_) ticket_->is_released = true;
    queue_.changed_.notify_all();
  }

 private:
  v1::Restored Leave(Lock& lock) {
    has_left_ = true;
    return queue_.Leave(lock, ticket_);
  }

  LeaseQueue& queue_;
  const Tickets::iterator ticket_;
  bool has_left_ = false;
};

absl::StatusOr<std::unique_ptr<Claim>> LeaseQueue::Request(const v1::LeaseRequest& request) {
  RETURN_IF_ERROR(CheckRequest(request));
  const Lock lock(mutex_);
  if (is_closed_) return absl::AbortedError("the board's service is stopping\nTry again.");
  if (tickets_.size() >= kMaxClaims) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the board's queue is full, with ", kMaxClaims, " claims\nTry again later."));
  }
  tickets_.push_back({.request = request, .number = ++tickets_issued_});
  return std::make_unique<QueuedClaim>(*this, std::prev(tickets_.end()));
}

template <typename Action>
auto LeaseQueue::WithBoard(Lock& lock, const Action& action) {
  is_changing_ = true;
  lock.unlock();
  auto result = action();
  lock.lock();
  in_force_ = transaction_->InForce();
  is_changing_ = false;
  changed_.notify_all();
  return result;
}

bool LeaseQueue::IsTurnOf(const Ticket& ticket) const {
  const std::optional<v1::Holder> holder = CurrentHolder();
  return holder ? holder->name() == ticket.request.holder() : &ticket == &tickets_.front();
}

std::optional<v1::Holder> LeaseQueue::CurrentHolder() const {
  v1::Holder holder;
  for (const Ticket& ticket : tickets_) {
    if (ticket.is_granted) AddClaim(ticket.request, holder);
  }
  holder.set_seconds(SecondsSince(held_since_));
  return holder.name().empty() ? std::nullopt : std::optional(holder);
}

v1::LeaseEvent::Waiting LeaseQueue::DescribeWait(const Ticket& ticket) const {
  v1::LeaseEvent::Waiting waiting;
  if (const std::optional<v1::Holder> holder = CurrentHolder()) *waiting.mutable_holder() = *holder;
  std::set<std::string> ahead;
  for (const Ticket& other : tickets_) {
    if (other.request.holder() == ticket.request.holder()) break;
    if (!other.is_granted) ahead.insert(other.request.holder());
  }
  waiting.set_ahead(ahead.size());
  return waiting;
}

absl::StatusOr<v1::LeaseEvent> LeaseQueue::AwaitTurn(Lock& lock, Ticket& ticket) {
  const auto is_decided = [&] {
    return ticket.is_released || !ticket.revocation.empty() || (!is_changing_ && IsTurnOf(ticket));
  };
  const Clock::time_point deadline = ticket.request.has_wait_seconds()
                                         ? ticket.since + seconds(ticket.request.wait_seconds())
                                         : Clock::time_point::max();
  // Whoever is next waits only for a change that is under way, and that is no waiting for others.
  if (std::exchange(ticket.has_waited, true) || IsTurnOf(ticket)) {
    const Clock::time_point beat = Clock::now() + kHeartbeat;
    changed_.wait_until(lock, IsTurnOf(ticket) ? beat : std::min(beat, deadline), is_decided);
  }
  if (ticket.is_released) return absl::CancelledError("the claim was given up");
  if (!ticket.revocation.empty()) return absl::AbortedError(ticket.revocation + "\nTry again.");
  if (is_decided()) return Grant(lock, ticket);

  v1::LeaseEvent event;
  *event.mutable_waiting() = DescribeWait(ticket);
  if (IsTurnOf(ticket) || Clock::now() < deadline) return event;
  return absl::DeadlineExceededError(
      absl::StrCat("gave up waiting after ", FormatSeconds(ticket.request.wait_seconds()), ": ",
                   Describe(event.waiting()), "\nTry later, or wait longer with --wait SECONDS."));
}

absl::StatusOr<v1::LeaseEvent> LeaseQueue::Grant(Lock& lock, Ticket& ticket) {
  const bool is_new_lease = !CurrentHolder();
  if (is_new_lease) held_since_ = Clock::now();
  ticket.is_granted = true;
  changed_.notify_all();
  v1::LeaseEvent event;
  v1::LeaseEvent::Granted& granted = *event.mutable_granted();
  if (transaction_ != nullptr) {
    const v1::Restored left_over = is_new_lease ? PutBack(lock) : v1::Restored();
    ASSIGN_OR_RETURN(granted, WithBoard(lock, [&] { return transaction_->Apply(ticket.request); }));
    granted.mutable_warnings()->MergeFrom(left_over.problems());
  }
  granted.set_software_preemption(std::any_of(
      tickets_.begin(), tickets_.end(),
      [](const Ticket& other) { return other.is_granted && other.request.software_preemption(); }));
  return event;
}

std::optional<v1::LeaseEvent> LeaseQueue::AwaitEnd(Lock& lock, Ticket& ticket) {
  if (ticket.must_end_by) {
    changed_.wait_until(lock, *ticket.must_end_by, [&] { return ticket.is_released; });
    return std::nullopt;
  }
  changed_.wait(lock, [&] { return ticket.is_released || !ticket.revocation.empty(); });
  if (ticket.is_released) return std::nullopt;
  ticket.must_end_by = Clock::now() + kTimeToEnd;
  v1::LeaseEvent event;
  event.set_revoked(ticket.revocation);
  return event;
}

v1::Restored LeaseQueue::Leave(Lock& lock, Tickets::iterator ticket) {
  v1::Restored restored;
  if (ticket->is_granted) {
    changed_.wait(lock, [this] { return !is_changing_; });
    const auto is_granted = [](const Ticket& other) { return other.is_granted; };
    if (std::count_if(tickets_.begin(), tickets_.end(), is_granted) == 1) restored = PutBack(lock);
    last_restored_ = restored;
  }
  tickets_.erase(ticket);
  changed_.notify_all();
  return restored;
}

v1::Restored LeaseQueue::PutBack(Lock& lock) {
  if (transaction_ == nullptr) return {};
  return WithBoard(lock, [this] { return transaction_->Restore(); });
}

absl::StatusOr<v1::LeaseStatus> LeaseQueue::Status() {
  const Lock lock(mutex_);
  v1::LeaseStatus status;
  if (const std::optional<v1::Holder> holder = CurrentHolder()) *status.mutable_holder() = *holder;
  for (const Ticket& ticket : tickets_) {
    if (ticket.is_granted) continue;
    v1::Holder& waiter = *status.add_waiting();
    AddClaim(ticket.request, waiter);
    waiter.set_seconds(SecondsSince(ticket.since));
  }
  status.mutable_changes()->Add(in_force_.begin(), in_force_.end());
  return status;
}

absl::StatusOr<v1::Restored> LeaseQueue::Restore(const v1::RestoreRequest& request) {
  RETURN_IF_ERROR(CheckText("holder's name", request.holder()));
  Lock lock(mutex_);
  changed_.wait(lock, [this] { return !is_changing_; });
  const std::optional<v1::Holder> holder = CurrentHolder();
  if (!holder) return PutBack(lock);

  std::set<uint64_t> revoked;
  for (Ticket& ticket : tickets_) {
    const bool is_own_hold = ticket.request.is_hold() && holder->name() == request.holder();
    if (!ticket.is_granted || !(request.force() || is_own_hold)) continue;
    ticket.revocation = request.holder() + " released the board with `jdbg board restore`";
    revoked.insert(ticket.number);
  }
  changed_.notify_all();
  changed_.wait(lock, [&] {
    return std::none_of(tickets_.begin(), tickets_.end(),
                        [&](const Ticket& ticket) { return revoked.contains(ticket.number); });
  });
  if (revoked.size() == static_cast<size_t>(holder->purposes_size())) return last_restored_;
  return absl::FailedPreconditionError(
      absl::StrCat("the board is held by ", Describe(CurrentHolder().value_or(*holder)),
                   "\nThe settings are restored when that ends. To end it now, with its programs, "
                   "add --force."));
}

v1::Restored LeaseQueue::RestoreIfFree() {
  Lock lock(mutex_);
  changed_.wait(lock, [this] { return !is_changing_; });
  return CurrentHolder() ? v1::Restored() : PutBack(lock);
}

bool LeaseQueue::CloseIfUnused() {
  const Lock lock(mutex_);
  is_closed_ |= tickets_.empty();
  return is_closed_;
}

void LeaseQueue::Close(const std::string& reason) {
  Lock lock(mutex_);
  is_closed_ = true;
  for (Ticket& ticket : tickets_) ticket.revocation = reason;
  changed_.notify_all();
  changed_.wait(lock, [this] { return tickets_.empty() && !is_changing_; });
}

}  // namespace jdbg::agent
