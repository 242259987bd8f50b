#include "client/debug/control/event_queue.h"

#include <utility>

namespace jdbg::debug {
namespace {

// More than the program's two streams can have in flight.
constexpr size_t kFullQueueBytes = size_t{4} << 20;

size_t SizeOfEvent(const Event& event) {
  const auto* text = std::get_if<Text>(&event);
  return sizeof event + (text != nullptr ? text->text.size() : 0);
}

}  // namespace

EventQueue::EventQueue(EventSink sink, std::function<void()> on_room)
    : sink_(std::move(sink)),
      on_room_(std::move(on_room)),
      thread_(std::bind_front(&EventQueue::DeliverAll, this)) {}

void EventQueue::Add(Event event, std::function<void()> on_delivered) {
  const std::lock_guard lock(mutex_);
  bytes_ += SizeOfEvent(event);
  entries_.push_back({std::move(event), std::move(on_delivered)});
  changed_.notify_all();
}

bool EventQueue::is_full() const {
  const std::lock_guard lock(mutex_);
  return bytes_ > kFullQueueBytes;
}

void EventQueue::Flush() {
  std::unique_lock lock(mutex_);
  const uint64_t added = delivered_ + entries_.size();
  changed_.wait(lock, [&] { return delivered_ >= added; });
}

void EventQueue::Close() {
  StopWaitingForReader();
  thread_ = std::jthread();
}

void EventQueue::DeliverAll(const std::stop_token& closing) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, closing, [this] { return !entries_.empty(); })) {
    // Adding to a deque moves none of its elements.
    const Entry& entry = entries_.front();
    lock.unlock();
    sink_(entry.event, ending_.get_token());
    if (entry.on_delivered) entry.on_delivered();
    lock.lock();
    const bool was_full = bytes_ > kFullQueueBytes;
    bytes_ -= SizeOfEvent(entry.event);
    if (was_full && bytes_ <= kFullQueueBytes) on_room_();
    entries_.pop_front();
    ++delivered_;
    changed_.notify_all();
  }
}

}  // namespace jdbg::debug
