#include "client/frontends/api/call_watcher.h"

#include <vector>

#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace jdbg::api {

CallWatcher::Call::Call(CallWatcher& watcher, const grpc::ServerContext& context)
    : watcher_(watcher), context_(context) {
  const std::lock_guard lock(watcher_.mutex_);
  watcher_.calls_.insert(this);
  watcher_.changed_.notify_one();
}

CallWatcher::Call::~Call() {
  const std::lock_guard lock(watcher_.mutex_);
  watcher_.calls_.erase(this);
}

void CallWatcher::CancelAll() {
  const std::lock_guard lock(mutex_);
  cancels_all_ = true;
}

void CallWatcher::Watch(const std::stop_token& ending) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, ending, [this] { return !calls_.empty(); })) {
    std::vector<std::stop_source> cancelled;
    for (const Call* call : calls_) {
      if (cancels_all_ || call->context_.IsCancelled()) cancelled.push_back(call->stop_);
    }
    lock.unlock();
    for (const std::stop_source& stop : cancelled) stop.request_stop();
    absl::SleepFor(absl::Milliseconds(50));
    lock.lock();
  }
}

}  // namespace jdbg::api
