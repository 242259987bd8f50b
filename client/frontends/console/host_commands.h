#ifndef JDBG_CLIENT_FRONTENDS_CONSOLE_HOST_COMMANDS_H_
#define JDBG_CLIENT_FRONTENDS_CONSOLE_HOST_COMMANDS_H_

#include <optional>
#include <string>

#include "client/debug/debugger.h"
#include "client/frontends/console/command_text.h"
#include "client/frontends/console/printer.h"
#include "client/frontends/console/source_view.h"

namespace jdbg::console {

// A file name as typed in a command: quotes removed, and a leading ~/ expanded.
Path HostPath(const std::string& typed);

// The debugger's commands that touch files. The debugger runs on the board, but its user's files
// are here.
class HostCommands {
 public:
  HostCommands(AgentClient& agent, debug::Debugger& debugger, SourceView& source, Printer& printer)
      : agent_(agent), debugger_(debugger), source_(source), printer_(printer) {}

  // Nothing if the command is not one of these.
  std::optional<absl::Status> TryRun(const CommandText& command);

  // Sends a host file to the board, and runs `before` + its path there + `after`.
  absl::Status RunWithInputFile(const std::string& before, const Path& file,
                                const std::string& after);

 private:
  std::optional<absl::Status> TrySourceCommand(const CommandText& command);
  std::optional<absl::Status> TryFileCommand(const CommandText& command);
  std::optional<absl::Status> TrySet(const CommandText& setting);
  absl::Status SetLogging(const CommandText& setting);
  absl::Status Pipe(std::string arguments);
  absl::Status Edit(const std::string& location);
  absl::Status Dump(const CommandText& command);
  absl::Status RunWithOutputFile(const std::string& before, const Path& file,
                                 const std::string& after, int open_flag);

  AgentClient& agent_;
  debug::Debugger& debugger_;
  SourceView& source_;
  Printer& printer_;
  int scratch_files_ = 0;
  Path log_file_ = "gdb.txt";
  bool log_overwrites_ = false;
  bool log_redirects_ = false;
};

}  // namespace jdbg::console

#endif  // JDBG_CLIENT_FRONTENDS_CONSOLE_HOST_COMMANDS_H_
