#ifndef JDBG_CLIENT_DEBUG_CONTROL_TEXT_FILTER_H_
#define JDBG_CLIENT_DEBUG_CONTROL_TEXT_FILTER_H_

#include <functional>
#include <string>
#include <utility>

#include "client/debug/inspect/types.h"
#include "client/lib/mi/record.h"

namespace jdbg::debug {

// Turns the debugger's console and log text into DebuggerText and SourceLine.
//
// Where gdb cannot open a source file it prints "12<tab>in FILE" in place of the line. Catching
// that covers every command that shows source, in scripts and breakpoint commands too.
class TextFilter {
 public:
  using Listener = std::function<void(Printed)>;

  explicit TextFilter(Listener listener) : listener_(std::move(listener)) {}

  // Takes every record, since the others mark where text ends. `is_awaited` says that a command is
  // about to report its result.
  void Add(const mi::Record& record, bool is_awaited);
  void Flush();

  // For a gdb that cannot be kept from opening source files on the board, which may be stale.
  void DistrustBoardSource() { distrusts_board_source_ = true; }

 private:
  void EmitConsoleLine(const std::string& line);
  void AddLog(const std::string& text, bool is_awaited);
  void FlushLog();

  const Listener listener_;
  std::string partial_line_;
  // gdb logs an error and then returns it as well, so the latest log text waits for the result.
  std::string held_log_;

  bool distrusts_board_source_ = false;
  bool is_running_ = false;
  std::string current_file_;
  // The line that the previous line of text ended with, as in "main () at a.c:12".
  int announced_line_ = 0;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_TEXT_FILTER_H_
