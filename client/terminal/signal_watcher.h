#ifndef JDBG_CLIENT_TERMINAL_SIGNAL_WATCHER_H_
#define JDBG_CLIENT_TERMINAL_SIGNAL_WATCHER_H_

#include <csignal>
#include <functional>
#include <map>
#include <thread>
#include <vector>

#include "base/fd.h"

namespace jdbg {

// While it exists, turns signals into calls on a thread of its own. Only one may exist at a time.
// A signal that the process was started ignoring, as under nohup, stays ignored.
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

}  // namespace jdbg

#endif  // JDBG_CLIENT_TERMINAL_SIGNAL_WATCHER_H_
