#ifndef JDBG_CLIENT_DEBUG_BREAK_COMMAND_H_
#define JDBG_CLIENT_DEBUG_BREAK_COMMAND_H_

#include <optional>
#include <string>

#include "base/status.h"

namespace jdbg::debug {

// `break` or `tbreak` with a condition, or for one GPU thread:
//   break LOCATION [block X[,Y[,Z]]] [thread X[,Y[,Z]]] [if CONDITION]
// `thread N` alone keeps gdb's meaning, a CPU thread.
struct BreakCommand {
  // Nothing for any other line.
  static std::optional<BreakCommand> Parse(const std::string& line);

  // "break LOCATION"
  std::string start;
  // The block and thread are part of it.
  std::string condition;
};

// Whether the command changes breakpoints, which gdb cannot always do while the program runs.
bool ChangesBreakpoints(const std::string& line);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_BREAK_COMMAND_H_
