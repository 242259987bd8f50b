#ifndef JDBG_CLIENT_FRONTENDS_TERMINAL_SIGNAL_WATCHER_H_
#define JDBG_CLIENT_FRONTENDS_TERMINAL_SIGNAL_WATCHER_H_

#include <atomic>
#include <csignal>
#include <functional>
#include <map>
#include <thread>
#include <vector>

#include "base/fd.h"

namespace jdbg {

// While it exists, turns signals into calls on a thread of its own. A second may exist within its
// life, and then both are called. A signal that the process was started ignoring, as under nohup,
// stays ignored.
class SignalWatcher {
 public:
  SignalWatcher(const std::vector<int>& signals, std::function<void(int)> on_signal);
  SignalWatcher(const SignalWatcher&) = delete;
  SignalWatcher& operator=(const SignalWatcher&) = delete;
  ~SignalWatcher();

 private:
  std::map<int, struct sigaction> previous_;
  Wakeup stop_;
  std::jthread thread_;
};

// While it exists, the signals that ask jdbg to stop are only noted.
class Cancellation {
 public:
  // The latest, or zero.
  int signal() const { return signal_; }
  // It can be read once there has been one.
  int fd() const { return wakeup_.fd(); }

 private:
  std::atomic<int> signal_ = 0;
  Wakeup wakeup_;
  SignalWatcher watcher_{{SIGINT, SIGTERM, SIGHUP}, [this](int signal) {
                           signal_ = signal;
                           wakeup_.Raise();
                         }};
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_FRONTENDS_TERMINAL_SIGNAL_WATCHER_H_
