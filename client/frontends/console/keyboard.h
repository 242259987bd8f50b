#ifndef JDBG_CLIENT_FRONTENDS_CONSOLE_KEYBOARD_H_
#define JDBG_CLIENT_FRONTENDS_CONSOLE_KEYBOARD_H_

#include <optional>
#include <string>

#include "client/debug/session/session.h"
#include "client/frontends/terminal/input_forwarder.h"
#include "client/frontends/terminal/tty.h"
#include "client/lib/target/remote_session.h"

namespace jdbg::console {

// While it exists, the program has the keyboard whenever it runs. What it leaves unread comes back
// to the prompt, as it would if the two shared a terminal, so that commands can be typed ahead.
class ProgramKeyboard {
 public:
  ProgramKeyboard(debug::Session& session, RemoteSession& program);

  // Stops forwarding, and returns what the program has not read.
  std::string TakeUnread();

 private:
  RemoteSession& program_;
  const KeyPassthrough keys_{KeyPassthrough::Signals::kHere};
  bool has_typed_ = false;
  std::optional<InputForwarder> forwarder_;
};

}  // namespace jdbg::console

#endif  // JDBG_CLIENT_FRONTENDS_CONSOLE_KEYBOARD_H_
