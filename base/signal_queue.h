#ifndef JDBG_BASE_SIGNAL_QUEUE_H_
#define JDBG_BASE_SIGNAL_QUEUE_H_

#include <vector>

#include "base/fd.h"

namespace jdbg {

// Blocks signals for good, and delivers them through a descriptor. Make it before any thread
// exists, so that all inherit the mask.
class SignalQueue {
 public:
  explicit SignalQueue(const std::vector<int>& signals);

  int fd() const { return fd_.get(); }
  // Waits for the next one.
  int Take() const;

 private:
  Fd fd_;
};

}  // namespace jdbg

#endif  // JDBG_BASE_SIGNAL_QUEUE_H_
