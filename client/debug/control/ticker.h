#ifndef JDBG_CLIENT_DEBUG_CONTROL_TICKER_H_
#define JDBG_CLIENT_DEBUG_CONTROL_TICKER_H_

#include <functional>
#include <thread>

#include "client/debug/control/message_loop.h"

namespace jdbg::debug {

// Has the loop's thread call a function a few times a second, for as long as it exists.
class Ticker {
 public:
  // `on_tick` is a message, and may come once more after the end.
  Ticker(MessageLoop& loop, std::function<void()> on_tick);

 private:
  std::jthread thread_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_TICKER_H_
