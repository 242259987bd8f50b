#ifndef JDBG_CLIENT_FRONTENDS_TERMINAL_SIGNAL_WATCHER_H_
#define JDBG_CLIENT_FRONTENDS_TERMINAL_SIGNAL_WATCHER_H_

#include <csignal>
#include <functional>
#include <map>
#include <vector>

#include "client/lib/job/job.h"

namespace jdbg {

// While it exists, turns signals into calls on one thread that all watchers share. A signal goes to
// the newest watcher that names it. One that the process was started ignoring, as under nohup,
// stays ignored. Watchers must end in the reverse order of their beginning.
class SignalWatcher {
 public:
  SignalWatcher(const std::vector<int>& signals, std::function<void(int)> on_signal);
  SignalWatcher(const SignalWatcher&) = delete;
  SignalWatcher& operator=(const SignalWatcher&) = delete;
  ~SignalWatcher();

 private:
  static void Dispatch();

  const std::function<void(int)> on_signal_;
  std::map<int, struct sigaction> previous_;
};

// While it exists, the signals that ask jdbg to stop cancel the job, and do not end the process.
inline SignalWatcher CancelOnSignal(const Job& job) {
  return SignalWatcher({SIGINT, SIGTERM, SIGHUP}, [job](int signal) { job.Cancel(signal); });
}

}  // namespace jdbg

#endif  // JDBG_CLIENT_FRONTENDS_TERMINAL_SIGNAL_WATCHER_H_
