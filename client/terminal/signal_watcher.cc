#include "client/terminal/signal_watcher.h"

#include <atomic>
#include <cstdint>

namespace jdbg {
namespace {

// One bit for each signal that has arrived.
std::atomic<uint64_t> arrived = 0;

// Never destroyed: a handler may be running on another thread at any time.
const Wakeup& Arrival() {
  static const Wakeup* const kArrival = new Wakeup;
  return *kArrival;
}

void Handle(int signal) {
  const int saved_errno = errno;
  arrived |= uint64_t{1} << signal;
  Arrival().Raise();
  errno = saved_errno;
}

}  // namespace

SignalWatcher::SignalWatcher(const std::vector<int>& signals, std::function<void(int)> on_signal) {
  const int arrival = Arrival().fd();
  arrived = 0;
  struct sigaction action {};
  action.sa_handler = Handle;
  action.sa_flags = SA_RESTART;
  for (int signal : signals) {
    sigaction(signal, nullptr, &previous_[signal]);
    if (previous_[signal].sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
  thread_ = std::jthread([this, arrival, signals, on_signal = std::move(on_signal)] {
    while (WaitReadable({stop_.fd(), arrival}) == arrival) {
      Arrival().Clear();
      const uint64_t bits = arrived.exchange(0);
      for (int signal : signals) {
        if ((bits >> signal & 1) != 0) on_signal(signal);
      }
    }
  });
}

SignalWatcher::~SignalWatcher() {
  for (const auto& [signal, action] : previous_) sigaction(signal, &action, nullptr);
  stop_.Raise();
}

}  // namespace jdbg
