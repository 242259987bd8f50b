#ifndef JDBG_CLIENT_FRONTENDS_TERMINAL_INPUT_FORWARDER_H_
#define JDBG_CLIENT_FRONTENDS_TERMINAL_INPUT_FORWARDER_H_

#include <functional>
#include <string>
#include <thread>

#include "absl/strings/string_view.h"
#include "base/fd.h"

namespace jdbg {

// While it exists, reads standard input on a thread of its own and hands it on.
class InputForwarder {
 public:
  // Input is left unread while `is_wanted` is false. `forward` gets empty data at the end, and
  // `earlier` before all.
  InputForwarder(std::function<bool()> is_wanted, std::function<void(absl::string_view)> forward,
                 std::string earlier = "");
  InputForwarder(const InputForwarder&) = delete;
  InputForwarder& operator=(const InputForwarder&) = delete;
  ~InputForwarder() { stop_.Raise(); }

 private:
  Wakeup stop_;
  std::jthread thread_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_FRONTENDS_TERMINAL_INPUT_FORWARDER_H_
