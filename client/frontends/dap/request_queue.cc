#include "client/frontends/dap/request_queue.h"

#include <stop_token>
#include <utility>
#include <vector>

namespace jdbg::dap {

absl::Status RequestQueue::Add(Request request) {
  constexpr size_t kMaxRequestsWaiting = 1000;
  if (request.command == "pause") {
    CancelIf([](const Request& one) {
      return one.command == "evaluate" || one.command == "setVariable" ||
             one.command == "setExpression" || one.command == "jdbg/compareGpuThreads" ||
             one.command == "jdbg/readArray";
    });
  }
  const std::lock_guard lock(mutex_);
  if (requests_.size() > kMaxRequestsWaiting)
    return absl::ResourceExhaustedError("Too many requests are waiting.");
  requests_.push_back(std::move(request));
  changed_.notify_one();
  return absl::OkStatus();
}

void RequestQueue::Cancel(const Json& arguments) {
  // Only a start reports progress.
  CancelIf([&](const Request& one) {
    return arguments.value("requestId", Json()) == one.seq ||
           (arguments.contains("progressId") && one.is_start());
  });
}

void RequestQueue::Close() {
  CancelIf([](const Request& /*one*/) { return true; });
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  changed_.notify_one();
}

std::optional<Request> RequestQueue::Next() {
  std::unique_lock lock(mutex_);
  if (std::exchange(has_current_, false)) requests_.pop_front();
  changed_.wait(lock, [this] { return is_closed_ || !requests_.empty(); });
  if (requests_.empty()) return std::nullopt;
  has_current_ = true;
  return requests_.front();
}

void RequestQueue::CancelIf(const std::function<bool(const Request&)>& is_meant) {
  std::vector<std::stop_source> meant;
  std::unique_lock lock(mutex_);
  for (const Request& request : requests_) {
    if (is_meant(request)) meant.push_back(request.cancel);
  }
  lock.unlock();
  for (const std::stop_source& cancel : meant) cancel.request_stop();
}

}  // namespace jdbg::dap
