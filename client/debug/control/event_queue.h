#ifndef JDBG_CLIENT_DEBUG_CONTROL_EVENT_QUEUE_H_
#define JDBG_CLIENT_DEBUG_CONTROL_EVENT_QUEUE_H_

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <variant>

#include "jdbg/v1/debug.pb.h"

namespace jdbg::debug {

// Bytes, not necessarily UTF-8.
struct Text {
  enum class Source { kDebugger, kWarning, kProgram, kProgramErrors };

  Source source = Source::kDebugger;
  std::string text;
};

// The message is never an `output` or a `progress`.
using Event = std::variant<Text, v1::DebugEvent>;

// It may wait for a slow reader, until the token says that the session is ending.
using EventSink = std::function<void(const Event&, const std::stop_token&)>;

// Hands events to the front end in order, on a thread of its own, so that a slow reader never holds
// up the session's thread. Thread-safe.
class EventQueue {
 public:
  // `on_room` is called when it is no longer full.
  EventQueue(EventSink sink, std::function<void()> on_room);
  ~EventQueue() { Close(); }

  // Never waits. It is for the caller to slow the source down, by `on_delivered` or `is_full`.
  void Add(Event event, std::function<void()> on_delivered = nullptr);
  bool is_full() const;
  // Returns when those that have been added so far are delivered.
  void Flush();

  void StopWaitingForReader() { ending_.request_stop(); }
  // Delivers the rest. For one thread at a time.
  void Close();

 private:
  struct Entry {
    Event event;
    std::function<void()> on_delivered;
  };

  void DeliverAll(const std::stop_token& closing);

  const EventSink sink_;
  const std::function<void()> on_room_;
  std::stop_source ending_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Entry> entries_;
  size_t bytes_ = 0;
  uint64_t delivered_ = 0;

  std::jthread thread_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_EVENT_QUEUE_H_
