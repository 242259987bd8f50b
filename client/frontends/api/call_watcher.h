#ifndef JDBG_CLIENT_FRONTENDS_API_CALL_WATCHER_H_
#define JDBG_CLIENT_FRONTENDS_API_CALL_WATCHER_H_

#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>
#include <stop_token>
#include <thread>

#include "grpcpp/server_context.h"

namespace jdbg::api {

// gRPC's blocking calls can only be asked whether they are cancelled. This asks, for all that are
// under way, and turns the answer into a stop. Thread-safe.
class CallWatcher {
 public:
  // Watches one call for as long as it exists.
  class Call {
   public:
    Call(CallWatcher& watcher, const grpc::ServerContext& context);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

    const std::stop_source& stop() const { return stop_; }

   private:
    friend CallWatcher;

    CallWatcher& watcher_;
    const grpc::ServerContext& context_;
    std::stop_source stop_;
  };

  // Also those that come later.
  void CancelAll();

 private:
  void Watch(const std::stop_token& ending);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::set<const Call*> calls_;
  bool cancels_all_ = false;
  std::jthread thread_{std::bind_front(&CallWatcher::Watch, this)};
};

}  // namespace jdbg::api

#endif  // JDBG_CLIENT_FRONTENDS_API_CALL_WATCHER_H_
