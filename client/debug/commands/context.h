#ifndef JDBG_CLIENT_DEBUG_COMMANDS_CONTEXT_H_
#define JDBG_CLIENT_DEBUG_COMMANDS_CONTEXT_H_

#include <functional>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/files.h"
#include "client/debug/commands/source_view.h"
#include "client/debug/control/core.h"
#include "client/debug/control/stop_reporter.h"

namespace jdbg::debug {

// Has the function run while the terminal is free for a shell or an editor.
using TerminalLender = std::function<absl::Status(const std::function<absl::Status()>&)>;

// What commands work on, and remember from one to the next.
struct CommandContext {
  // A file name as typed: quotes removed, a leading ~/ expanded, and begun at `folder`.
  Path HostPath(const std::string& typed) const;

  Core& core;
  StopReporter& stops;
  const Path folder;
  // Unset, a shell gets no input, and its output is the command's.
  const TerminalLender lend_terminal;
  SourceView source{core.sources(), core.channel(), core.output()};

  // Whether a command that resumes the program returns only at the next stop.
  bool waits = true;
  // Set while one does.
  bool is_waiting = false;
  // A launcher's child has not run yet, so `run` lets it.
  bool is_at_start = false;
  int script_depth = 0;
  std::optional<int> exit_code;

  int scratch_files = 0;
  struct {
    Path file = "gdb.txt";
    bool overwrites = false;
    bool redirects = false;
  } logging;
};

absl::Status Usage(absl::string_view form);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_COMMANDS_CONTEXT_H_
