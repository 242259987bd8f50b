#include "client/frontends/cli/console_flags.h"

#include <CLI/CLI.hpp>
#include <utility>

#include "base/environment.h"
#include "base/files.h"
#include "base/status.h"
#include "client/debug/backend/replay_backend.h"
#include "client/debug/backend/transcript.h"
#include "client/frontends/cli/options.h"
#include "client/frontends/console/console.h"

namespace jdbg::cli {

void ConsoleFlags::AddTo(CLI::App& app) {
  AddRepeatable(app, "--ex", "COMMAND", commands, "Run this debugger command first");
  app.add_flag("--batch", batch, "Exit after the commands: with 1 if any failed");
  app.add_flag("--nx", skips_init_file, "Do not read ~/.cuda-gdbinit or ~/.gdbinit");
}

absl::StatusOr<int> OpenConsole(const ConsoleFlags& flags, debug::SessionPlan plan) {
  console::Options options{.commands = ToVector(flags.commands),
                           .history_file = plan.jdbg_home / "history"};
  if (!IsAtTerminal()) options.mode = console::Mode::kPiped;
  if (flags.batch) options.mode = console::Mode::kBatch;
  for (const char* name : {".gdbinit", ".cuda-gdbinit"}) {
    const Path file = Path(GetEnv("HOME")) / name;
    if (flags.is_interactive() && !flags.skips_init_file && file.is_absolute() && IsFile(file))
      plan.init_file = file;
  }
  if (!plan.replay.empty() && options.commands.empty()) {
    ASSIGN_OR_RETURN(const debug::Transcript transcript, debug::ReadTranscript(plan.replay));
    options.commands = transcript.commands();
  }
  return console::RunConsole(std::move(plan), options);
}

}  // namespace jdbg::cli
