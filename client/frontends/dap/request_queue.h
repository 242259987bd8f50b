#ifndef JDBG_CLIENT_FRONTENDS_DAP_REQUEST_QUEUE_H_
#define JDBG_CLIENT_FRONTENDS_DAP_REQUEST_QUEUE_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "absl/status/status.h"
#include "client/frontends/dap/peer.h"

namespace jdbg::dap {

// The requests that wait for their answers, and the one that is being answered. Thread-safe.
class RequestQueue {
 public:
  // A pause cancels the evaluations before it.
  absl::Status Add(Request request);
  // With the arguments of `cancel`.
  void Cancel(const Json& arguments);
  // Cancels all. No more will come.
  void Close();

  // The earlier one has been answered. Nothing once it is closed and empty.
  std::optional<Request> Next();

 private:
  void CancelIf(const std::function<bool(const Request&)>& is_meant);

  std::mutex mutex_;
  std::condition_variable changed_;
  // The first is being answered, if `has_current_`.
  std::deque<Request> requests_;
  bool has_current_ = false;
  bool is_closed_ = false;
};

}  // namespace jdbg::dap

#endif  // JDBG_CLIENT_FRONTENDS_DAP_REQUEST_QUEUE_H_
