#include <sys/stat.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/status.h"
#include "client/frontends/api/server.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/options.h"
#include "client/frontends/dap/adapter.h"
#include "client/frontends/gdb/drop_in.h"
#include "client/frontends/gdb/run_server.h"
#include "client/lib/target/launch.h"
#include "client/ops/launch.h"
#include "client/ops/plan_session.h"
#include "client/ops/workspace.h"

namespace jdbg::cli {
namespace {

struct ServeFlags {
  std::string socket;
  bool ends_with_input = false;
};

absl::Status ServeCommand(const ServeFlags& flags, const Invocation& call) {
  api::ServerOptions options{
      .socket = flags.socket, .target = call.target, .ends_with_input = flags.ends_with_input};
  if (options.socket.empty()) {
    ASSIGN_OR_RETURN(const Path home, JdbgHome());
    RETURN_IF_ERROR(MakeFolders(home / "api", S_IRWXU));
    options.socket = home / "api" / std::to_string(getpid());
  }
  return api::Serve(options);
}

absl::Status GdbHelperCommand(const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  ASSIGN_OR_RETURN(const auto agent, workspace.Connect());
  ASSIGN_OR_RETURN(ops::LaunchChoice choice, ops::ChooseLaunch(workspace, {}, {}));
  // A person is at the IDE, whatever its streams are.
  choice.grace_seconds = kInteractiveGraceSeconds;
  gdb::RunServerOptions options{.jdbg_home = workspace.home};
  ASSIGN_OR_RETURN(options.choice,
                   ops::ChooseHostDebugger(workspace, *agent, GetEnv("JDBG_CUDA_GDB")));
  options.prepare = [&](const Path& program, bool with_terminal) {
    choice.settings.program = program;
    choice.terminal = with_terminal ? std::optional(OwnTerminal()) : std::nullopt;
    return ops::PrepareLaunch(workspace, *agent, choice);
  };
  options.ask_for_lease = [&](Launch& launch) {
    return ops::AskForLeaseToDebug(*agent, choice.settings.board,
                                   "debug " + launch.program.filename().string(), options.choice,
                                   launch);
  };
  return gdb::ServeRuns(*agent, options);
}

}  // namespace

void AddEditorCommands(CommandLine& line) {
  using enum CommandLine::Takes;
  line.AddPlain(line.root(), "dap",
                "Run the debug adapter for an editor, on standard input and output", kTarget,
                [](const Invocation& call) { return dap::RunAdapter(call.target); });

  auto& flags = line.NewFlags<ServeFlags>();
  CLI::App& serve =
      line.AddPlain(line.root(), "serve", "Serve the gRPC API to an IDE, on a private socket",
                    kTarget, std::bind_front(ServeCommand, std::cref(flags)));
  serve
      .add_option("--socket", flags.socket,
                  "The socket to create (default: a new one in ~/.jdbg/api). Its path is printed")
      ->type_name("PATH");
  serve.add_flag("--end-with-input", flags.ends_with_input,
                 "End when standard input does, as it does when the IDE exits");

  // With no group, it is left out of the help.
  line.AddPlain(line.root(), gdb::kHelperCommand, "", 0, GdbHelperCommand).group("");
}

}  // namespace jdbg::cli
