#ifndef JDBG_CLIENT_FRONTENDS_EDITOR_EXIT_AFTER_H_
#define JDBG_CLIENT_FRONTENDS_EDITOR_EXIT_AFTER_H_

#include <unistd.h>

#include <thread>

#include "base/fd.h"

namespace jdbg::editor {

// Ends the process unless it is destroyed within a few seconds. A build and a wait for the board
// cannot be broken off, and neither holds anything on the board.
class ExitAfter {
 public:
  ExitAfter()
      : thread_([this] {
          if (!WaitReadable({done_.fd()}, absl::Seconds(5))) _exit(0);
        }) {}
  ~ExitAfter() { done_.Raise(); }

 private:
  const Wakeup done_;
  std::jthread thread_;
};

}  // namespace jdbg::editor

#endif  // JDBG_CLIENT_FRONTENDS_EDITOR_EXIT_AFTER_H_
