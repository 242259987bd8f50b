#include "client/frontends/console/keyboard.h"

#include "absl/strings/string_view.h"

namespace jdbg::console {

ProgramKeyboard::ProgramKeyboard(debug::Session& session, RemoteSession& program)
    : program_(program) {
  forwarder_.emplace(
      [&] { return session.is_running() && program.HasRoom(v1::STREAM_PROGRAM_INPUT); },
      [this](absl::string_view typed) {
        has_typed_ = true;
        program_.Send(v1::STREAM_PROGRAM_INPUT, typed);
      });
}

std::string ProgramKeyboard::TakeUnread() {
  forwarder_.reset();
  std::string unread = has_typed_ ? program_.ReclaimInput() : "";
  // The terminal stores an unread Ctrl-D as a zero byte.
  std::erase(unread, '\0');
  return unread;
}

}  // namespace jdbg::console
