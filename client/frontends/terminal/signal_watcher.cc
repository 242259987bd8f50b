#include "client/frontends/terminal/signal_watcher.h"

#include <array>
#include <atomic>
#include <cstdint>

namespace jdbg {
namespace {

struct Inbox {
  // One bit for each signal that has arrived.
  std::atomic<uint64_t> arrived = 0;
  Wakeup arrival;
};

// How many watchers exist.
std::atomic<int> depth = 0;

// Never destroyed: a handler may be running on another thread at any time.
Inbox& InboxAt(int level) {
  static auto* const kInboxes = new std::array<Inbox, 2>;
  return kInboxes->at(level);
}

void Handle(int signal) {
  const int saved_errno = errno;
  for (int level = 0; level < depth; ++level) {
    InboxAt(level).arrived |= uint64_t{1} << signal;
    InboxAt(level).arrival.Raise();
  }
  errno = saved_errno;
}

}  // namespace

SignalWatcher::SignalWatcher(const std::vector<int>& signals, std::function<void(int)> on_signal) {
  Inbox& inbox = InboxAt(depth);
  inbox.arrived = 0;
  ++depth;
  struct sigaction action {};
  action.sa_handler = Handle;
  action.sa_flags = SA_RESTART;
  for (int signal : signals) {
    sigaction(signal, nullptr, &previous_[signal]);
    if (previous_[signal].sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
  thread_ = std::jthread([this, &inbox, signals, on_signal = std::move(on_signal)] {
    while (WaitReadable({stop_.fd(), inbox.arrival.fd()}) == inbox.arrival.fd()) {
      inbox.arrival.Clear();
      const uint64_t bits = inbox.arrived.exchange(0);
      for (int signal : signals) {
        if ((bits >> signal & 1) != 0) on_signal(signal);
      }
    }
  });
}

SignalWatcher::~SignalWatcher() {
  for (const auto& [signal, action] : previous_) sigaction(signal, &action, nullptr);
  --depth;
  stop_.Raise();
}

}  // namespace jdbg
