#include "base/signal_queue.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

namespace jdbg {

SignalQueue::SignalQueue(const std::vector<int>& signals) {
  sigset_t set;
  sigemptyset(&set);
  for (int number : signals) sigaddset(&set, number);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  fd_ = Fd(signalfd(-1, &set, SFD_CLOEXEC));
}

int SignalQueue::Take() const {
  signalfd_siginfo info{};
  return read(fd_.get(), &info, sizeof info) < 0 ? 0 : static_cast<int>(info.ssi_signo);
}

}  // namespace jdbg
