#include "client/frontends/terminal/input_forwarder.h"

#include <unistd.h>

#include <utility>

#include "absl/time/time.h"

namespace jdbg {

InputForwarder::InputForwarder(std::function<bool()> is_wanted,
                               std::function<void(absl::string_view)> forward, std::string earlier)
    : thread_([this, earlier = std::move(earlier), is_wanted = std::move(is_wanted),
               forward = std::move(forward)] {
        if (!earlier.empty()) forward(earlier);
        while (WaitReadable({stop_.fd(), STDIN_FILENO}) == STDIN_FILENO) {
          // A background job that read its terminal would be suspended.
          const pid_t foreground = tcgetpgrp(STDIN_FILENO);
          if (!is_wanted() || (foreground > 0 && foreground != getpgrp())) {
            WaitReadable({stop_.fd()}, absl::Milliseconds(10));
            continue;
          }
          const std::string data = ReadSome(STDIN_FILENO).value_or("");
          forward(data);
          if (data.empty()) return;
        }
      }) {}

}  // namespace jdbg
