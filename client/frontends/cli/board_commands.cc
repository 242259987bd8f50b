#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdint>
#include <functional>
#include <iostream>
#include <latch>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/environment.h"
#include "base/status.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/options.h"
#include "client/frontends/terminal/signal_watcher.h"
#include "client/frontends/terminal/tty.h"
#include "client/lib/board/lease_messages.h"
#include "client/lib/board/lease_request.h"
#include "client/lib/board/status_view.h"
#include "client/lib/project/board_options.h"
#include "client/lib/target/agent_client.h"
#include "client/lib/target/launch.h"
#include "client/lib/target/remote_session.h"
#include "client/ops/workspace.h"
#include "proto/json.h"

namespace jdbg::cli {
namespace {

struct BoardFlags {
  double interval_seconds = 1;
  // Zero for no end.
  uint64_t count = 0;
  std::optional<uint32_t> hold_seconds;
  StringMap settings;
  bool force = false;
};

constexpr uint32_t kHoldSeconds = 30 * 60;

// The parts of the report that do not change.
absl::StatusOr<v1::BoardReport> ReadFacts(AgentClient& agent) {
  v1::DescribeRequest request;
  request.set_identity(true);
  request.set_gpus(true);
  request.set_debuggers(true);
  request.set_all_debuggers(true);
  ASSIGN_OR_RETURN(const v1::DescribeResponse board, agent.Describe(request));
  v1::BoardReport report;
  report.set_target(agent.target().name());
  report.set_architecture(agent.hello().architecture());
  *report.mutable_identity() = board.identity();
  *report.mutable_gpus() = board.gpus();
  for (const v1::Debugger& debugger : board.debuggers()) {
    v1::DebuggerSummary& summary = *report.add_debuggers();
    summary.set_path(Printable(debugger.path()));
    summary.set_cuda(debugger.cuda());
    summary.set_version(debugger.version());
    summary.set_works(debugger.problem().empty());
  }
  return report;
}

absl::Status ReadState(AgentClient& agent, v1::BoardReport& report) {
  v1::DescribeRequest request;
  request.set_telemetry(true);
  ASSIGN_OR_RETURN(const v1::DescribeResponse board, agent.Describe(request));
  *report.mutable_telemetry() = board.telemetry();
  ASSIGN_OR_RETURN(*report.mutable_lease(), agent.LeaseStatus());
  if (const uint32_t mhz = report.lease().memory_clock_mhz(); mhz != 0) {
    report.mutable_telemetry()->set_memory_clock_mhz(mhz);
  }
  return absl::OkStatus();
}

// The command's own jdbg calls share the lease, by name.
absl::StatusOr<int> HoldDuringCommand(const Invocation& call, AgentClient& agent,
                                      const v1::StartSession& start) {
  ASSIGN_OR_RETURN(const auto hold,
                   RemoteSession::Start(agent, start, {.on_lease = ShowLeaseEvents(agent)}));
  Environment environment = CurrentEnvironment();
  environment["JDBG_HOLDER"] = start.lease().holder();
  environment["JDBG_TARGET"] = agent.target().name();
  std::optional<Subprocess> command;
  std::latch started(1);
  // Before the command, so that no signal leaves that running alone. The terminal gives its own
  // signals to the command too.
  const SignalWatcher signals({SIGINT, SIGQUIT, SIGTERM, SIGHUP}, [&](int signal) {
    started.wait();
    if (command && (signal == SIGTERM || signal == SIGHUP)) command->Signal(signal);
  });
  absl::StatusOr<Subprocess> process =
      Subprocess::Start({.arguments = call.trailing,
                         .environment = environment,
                         .fds = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}});
  const absl::Status status = process.status();
  if (status.ok()) command.emplace(*std::move(process));
  started.count_down();
  RETURN_IF_ERROR(status);
  const ExitStatus exit = command->Wait();
  if (const std::optional<RemoteSession::Outcome> lost = hold->WaitFor(absl::ZeroDuration())) {
    return WithContext(
        lost->ok() ? absl::AbortedError("it was killed on the board") : lost->status(),
        "the hold ended before the command did");
  }
  return exit.ShellCode();
}

absl::Status HoldAndLeave(const Invocation& call, AgentClient& agent,
                          const v1::StartSession& start) {
  v1::HoldReport report;
  report.set_target(agent.target().name());
  report.set_holder(start.lease().holder());
  report.set_seconds(start.grace_seconds());
  const LeaseListener show = ShowLeaseEvents(agent);
  RETURN_IF_ERROR(RemoteSession::StartAndLeave(agent, start, [&](const v1::LeaseEvent& event) {
                    show(event);
                    *report.mutable_changes() = event.granted().changes();
                    *report.mutable_warnings() = event.granted().warnings();
                  }).status());
  if (call.PrintJson(report)) return absl::OkStatus();
  std::cout << "Holding '" << report.target() << "' as " << report.holder() << " for "
            << FormatSeconds(report.seconds()) << ". `jdbg board restore` releases it sooner.\n";
  return absl::OkStatus();
}

absl::Status BoardStatus(const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  ASSIGN_OR_RETURN(const auto agent, workspace.Connect());
  ASSIGN_OR_RETURN(v1::BoardReport report, ReadFacts(*agent));
  RETURN_IF_ERROR(ReadState(*agent, report));
  if (!call.PrintJson(report)) std::cout << FormatBoardReport(report);
  return absl::OkStatus();
}

absl::Status BoardWatch(const BoardFlags& flags, const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  ASSIGN_OR_RETURN(const auto agent, workspace.Connect());
  ASSIGN_OR_RETURN(v1::BoardReport report, ReadFacts(*agent));
  // So that `jdbg board watch | head` ends without a word.
  std::signal(SIGPIPE, SIG_DFL);
  absl::Time next = MonotonicNow();
  for (uint64_t shown = 0; flags.count == 0 || shown < flags.count; ++shown) {
    absl::SleepFor(next - MonotonicNow());
    next = MonotonicNow() + absl::Seconds(flags.interval_seconds);
    RETURN_IF_ERROR(ReadState(*agent, report));
    if (call.json) {
      ASSIGN_OR_RETURN(const std::string line, ToJson(report, JsonStyle::kLine));
      std::cout << line;
    } else {
      const char* separator = shown == 0 ? "" : "\n";
      std::cout << (IsCapableTerminal(STDOUT_FILENO) ? "\033[H\033[J" : separator)
                << FormatBoardReport(report);
    }
    if (!std::cout.flush()) return ErrnoError("write the result");
  }
  return absl::OkStatus();
}

absl::StatusOr<int> BoardHold(const BoardFlags& flags, const Invocation& call) {
  if (!call.trailing.empty() && (flags.hold_seconds || call.json))
    return Misuse("--for and --json are for a hold without a command");
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  ASSIGN_OR_RETURN(const BoardOptions settings, ChooseBoardOptions(workspace, flags.settings));
  ASSIGN_OR_RETURN(const auto agent, workspace.Connect());
  v1::DescribeRequest request;
  request.set_gpus(true);
  ASSIGN_OR_RETURN(const v1::DescribeResponse board, agent->Describe(request));
  v1::StartSession start;
  start.mutable_hold();
  ASSIGN_OR_RETURN(
      *start.mutable_lease(),
      MakeLeaseRequest(*agent, settings, "hold", {board.gpus().begin(), board.gpus().end()}));
  if (!call.trailing.empty()) {
    start.set_grace_seconds(kUnattendedGraceSeconds);
    return HoldDuringCommand(call, *agent, start);
  }
  start.set_grace_seconds(flags.hold_seconds.value_or(kHoldSeconds));
  RETURN_IF_ERROR(HoldAndLeave(call, *agent, start));
  return 0;
}

absl::Status BoardRestore(const BoardFlags& flags, const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  ASSIGN_OR_RETURN(const auto agent, workspace.ConnectToAnyVersion());
  v1::RestoreRequest request;
  request.set_holder(HolderName());
  request.set_force(flags.force);
  ASSIGN_OR_RETURN(const v1::Restored restored, agent->Restore(request));
  if (!call.PrintJson(restored) && restored.problems().empty()) {
    std::cout << "'" << agent->target().name() << "' is as it was"
              << (restored.changes().empty() ? "" : "; restored: " + SettingNames(restored))
              << "\n";
  }
  if (restored.problems().empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(absl::StrJoin(restored.problems(), "\n"),
                   "\nFix that on the board, and run this again. A reboot resets the clocks."));
}

}  // namespace

void AddBoardCommands(CommandLine& line) {
  using enum CommandLine::Takes;
  auto& flags = line.NewFlags<BoardFlags>();
  CLI::App& board =
      line.AddGroup("board", "Show the board's status, reserve it, or restore its settings");
  line.AddPlain(board, "status", "Show the board's model, its load, and who holds it",
                kTarget | kJson, BoardStatus);

  CLI::App& watch = line.AddPlain(board, "watch", "Show the board's status each second",
                                  kTarget | kJson, std::bind_front(BoardWatch, std::cref(flags)));
  watch.add_option("--interval", flags.interval_seconds, "Seconds between updates (default: 1)")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, 86400.0).description(""));
  watch.add_option("--count", flags.count, "Stop after this many")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000'000).description(""));

  CLI::App& hold =
      line.Add(board, "hold", "Reserve the board, with your settings", kTarget | kJson | kTrailing,
               std::bind_front(BoardHold, std::cref(flags)));
  hold.add_option("--for", flags.hold_seconds, "Release the board after this time (default: 1800)")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 1'000'000'000).description(""));
  AddBoardOptions(hold, flags.settings);
  hold.footer("With a command after --, it holds the board while that runs on this machine.\n");

  CLI::App& restore =
      line.AddPlain(board, "restore", "End your holds, and restore the board's settings",
                    kTarget | kJson, std::bind_front(BoardRestore, std::cref(flags)));
  restore.add_flag("--force", flags.force, "End the sessions of whoever holds the board");
}

}  // namespace jdbg::cli
