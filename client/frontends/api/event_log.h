#ifndef JDBG_CLIENT_FRONTENDS_API_EVENT_LOG_H_
#define JDBG_CLIENT_FRONTENDS_API_EVENT_LOG_H_

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <stop_token>

#include "jdbg/v1/debug.pb.h"

namespace jdbg::api {

// Numbers events, and keeps the latest for readers that come late. Thread-safe.
class EventLog {
 public:
  static constexpr size_t kBytesKept = size_t{4} << 20;

  // Waits while a reader has yet to get an event that would be dropped. After `stop`, it keeps that
  // event instead.
  void Add(v1::DebugEvent event, const std::stop_token& stop = {});

  // Hands over each event past `after`, until `send` fails, the reader is gone or the log is closed
  // and read.
  void Follow(uint64_t after, const std::function<bool(const v1::DebugEvent&)>& send,
              const std::function<bool()>& is_gone);
  void Close();

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<v1::DebugEvent> events_;
  size_t bytes_ = 0;
  uint64_t newest_ = 0;
  // The last event that each reader has got.
  std::multiset<uint64_t> readers_;
  bool is_closed_ = false;
};

}  // namespace jdbg::api

#endif  // JDBG_CLIENT_FRONTENDS_API_EVENT_LOG_H_
