#ifndef JDBG_CLIENT_DEBUG_CONTROL_BREAK_COMMAND_H_
#define JDBG_CLIENT_DEBUG_CONTROL_BREAK_COMMAND_H_

#include <optional>
#include <string>

namespace jdbg::debug {

// `break` or `tbreak` with a condition, or for one GPU thread:
//   break LOCATION [block X[,Y[,Z]]] [thread X[,Y[,Z]]] [if CONDITION]
//   break LOCATION pixel X[,Y[,Z]] [if CONDITION]
// `thread N` alone keeps gdb's meaning, a CPU thread.
struct BreakCommand {
  // Nothing for any other line.
  static std::optional<BreakCommand> Parse(const std::string& line);
  // `condition` may be empty, and may begin with "block B thread T".
  static BreakCommand At(const std::string& location, const std::string& condition);

  // "break LOCATION"
  std::string start;
  // The block and thread are part of it.
  std::string condition;
  // That part alone.
  std::string thread_terms;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_BREAK_COMMAND_H_
