#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/text.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/options.h"
#include "client/frontends/terminal/messages.h"
#include "client/frontends/terminal/signal_watcher.h"
#include "client/frontends/terminal/terminal_io.h"
#include "client/frontends/terminal/tty.h"
#include "client/ops/board_files.h"

namespace jdbg::cli {
namespace {

struct PullFlags {
  std::vector<std::string> paths;
  std::string folder = ".";
  bool force = false;
};

absl::StatusOr<int> ShellCommand(const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  TerminalIo io({});
  return ops::RunShell(workspace, call.trailing,
                       IsAtTerminal() ? std::optional(OwnTerminal()) : std::nullopt, io);
}

absl::Status PullCommand(const PullFlags& flags, const Invocation& call) {
  if (flags.paths.empty()) return Misuse("PATH is required");
  for (const std::string& path : flags.paths) {
    if (path.starts_with('-')) return Misuse("there is no option " + path);
  }
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  // So that the partial files are removed.
  const SignalWatcher signals = CancelOnSignal(call.job);
  ASSIGN_OR_RETURN(const v1::PullReport report,
                   ops::Pull(workspace, flags.paths, flags.folder, flags.force));
  if (call.PrintJson(report)) return absl::OkStatus();
  for (const std::string& file : report.files()) std::cout << file << "\n";
  return absl::OkStatus();
}

}  // namespace

void AddFileCommands(CommandLine& line) {
  using enum CommandLine::Takes;
  line.Add(line.root(), "shell", "Open a shell on the board, in the deploy's folder",
           kTarget | kTrailing, ShellCommand)
      .footer("A command may follow --.\n");

  auto& flags = line.NewFlags<PullFlags>();
  CLI::App& pull = line.AddPlain(line.root(), "pull", "Copy PATHs from the board", kTarget | kJson,
                                 std::bind_front(PullCommand, std::cref(flags)));
  // As a positional option, a glob in brackets would be read as a list.
  pull.allow_extras()->parse_complete_callback([&] { flags.paths = pull.remaining(); });
  pull.footer(
      "Each further word is a PATH: a file, a folder or a glob in the deploy's folder, or :/a/path "
      "on the board.\n");
  pull.add_option("--to", flags.folder, "The destination on the host (default: the current folder)")
      ->type_name("DIR");
  pull.add_flag("--force", flags.force, "Replace files on the host that differ");
}

}  // namespace jdbg::cli
