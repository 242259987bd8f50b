#include "client/frontends/terminal/signal_watcher.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <mutex>
#include <thread>
#include <utility>

#include "base/fd.h"

namespace jdbg {
namespace {

struct Inbox {
  // One bit for each signal that has arrived.
  std::atomic<uint64_t> arrived = 0;
  Wakeup arrival;

  // Held during each call.
  std::mutex mutex;
  std::vector<const SignalWatcher*> watchers;
  bool has_thread = false;
};

// Never destroyed: a handler may be running on another thread at any time.
Inbox& TheInbox() {
  static auto* const kInbox = new Inbox;
  return *kInbox;
}

void Handle(int signal) {
  const int saved_errno = errno;
  TheInbox().arrived |= uint64_t{1} << signal;
  TheInbox().arrival.Raise();
  errno = saved_errno;
}

}  // namespace

SignalWatcher::SignalWatcher(const std::vector<int>& signals, std::function<void(int)> on_signal)
    : on_signal_(std::move(on_signal)) {
  Inbox& inbox = TheInbox();
  const std::lock_guard lock(inbox.mutex);
  if (!std::exchange(inbox.has_thread, true)) std::thread(Dispatch).detach();
  inbox.watchers.push_back(this);
  struct sigaction action {};
  action.sa_handler = Handle;
  action.sa_flags = SA_RESTART;
  for (const int signal : signals) {
    sigaction(signal, nullptr, &previous_[signal]);
    if (previous_[signal].sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
}

SignalWatcher::~SignalWatcher() {
  Inbox& inbox = TheInbox();
  const std::lock_guard lock(inbox.mutex);
  for (const auto& [signal, action] : previous_) sigaction(signal, &action, nullptr);
  std::erase(inbox.watchers, this);
}

void SignalWatcher::Dispatch() {
  Inbox& inbox = TheInbox();
  while (WaitReadable({inbox.arrival.fd()})) {
    inbox.arrival.Clear();
    const uint64_t arrived = inbox.arrived.exchange(0);
    const std::lock_guard lock(inbox.mutex);
    for (int signal = 1; signal < SIGRTMIN; ++signal) {
      const auto newest = std::find_if(
          inbox.watchers.rbegin(), inbox.watchers.rend(),
          [&](const SignalWatcher* watcher) { return watcher->previous_.contains(signal); });
      if ((arrived >> signal & 1) != 0 && newest != inbox.watchers.rend())
        (*newest)->on_signal_(signal);
    }
  }
}

}  // namespace jdbg
