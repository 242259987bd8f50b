#include "client/frontends/api/event_log.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace jdbg::api {
namespace {

// gRPC's blocking calls can only be asked whether they are cancelled.
constexpr std::chrono::milliseconds kCheckInterval(200);

size_t SizeOf(const v1::DebugEvent& event) { return sizeof event + event.ByteSizeLong(); }

}  // namespace

void EventLog::Add(v1::DebugEvent event, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  event.set_number(++newest_);
  bytes_ += SizeOf(event);
  events_.push_back(std::move(event));
  changed_.notify_all();
  const auto is_unread = [this] {
    return bytes_ > kBytesKept && !readers_.empty() && *readers_.begin() < events_.front().number();
  };
  while (bytes_ > kBytesKept && events_.size() > 1) {
    if (!is_unread()) {
      bytes_ -= SizeOf(events_.front());
      events_.pop_front();
    } else if (!changed_.wait(lock, stop, std::not_fn(is_unread))) {
      return;
    }
  }
}

void EventLog::Follow(uint64_t after, const std::function<bool(const v1::DebugEvent&)>& send,
                      const std::function<bool()>& is_gone) {
  std::unique_lock lock(mutex_);
  auto place = readers_.insert(after);
  while (!is_gone() && !(is_closed_ && *place >= newest_)) {
    if (*place >= newest_) {
      changed_.wait_for(lock, kCheckInterval);
      continue;
    }
    const uint64_t oldest = events_.front().number();
    const v1::DebugEvent event = events_[std::max(*place + 1, oldest) - oldest];
    lock.unlock();
    const bool is_sent = send(event);
    lock.lock();
    if (!is_sent) break;
    readers_.erase(place);
    place = readers_.insert(event.number());
    changed_.notify_all();
  }
  readers_.erase(place);
  changed_.notify_all();
}

void EventLog::Close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

}  // namespace jdbg::api
