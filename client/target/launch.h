#ifndef JDBG_CLIENT_TARGET_LAUNCH_H_
#define JDBG_CLIENT_TARGET_LAUNCH_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"
#include "jdbg/v1/sessions.pb.h"

namespace jdbg {

// How to start a user's program on a board, with or without a debugger.
struct Launch {
  // The agent's request for this launch, but for its subject.
  v1::StartSession SessionSettings() const {
    v1::StartSession start;
    if (terminal) *start.mutable_terminal() = *terminal;
    start.set_grace_seconds(grace_seconds);
    return start;
  }

  Path program;
  std::vector<std::string> arguments;
  // On top of the environment of the login on the board.
  Environment variables;
  Path folder;
  // Unset, the program gets pipes.
  std::optional<v1::TerminalSize> terminal;
  uint32_t grace_seconds = 0;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_TARGET_LAUNCH_H_
