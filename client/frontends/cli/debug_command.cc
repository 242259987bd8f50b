#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/backend/session_plan.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/console_flags.h"
#include "client/frontends/cli/options.h"
#include "client/lib/target/launch.h"
#include "client/ops/crashes.h"
#include "client/ops/lists.h"
#include "client/ops/plan_session.h"
#include "jdbg/v1/debug.pb.h"
#include "proto/fields.h"

namespace jdbg::cli {
namespace {

struct DebugFlags {
  // But for its subject.
  v1::StartRequest request;
  v1::StartRequest::Launch launch;
  v1::StartRequest::Attach attach;
  std::string core;
  std::string dump;
  std::string replay;
  ConsoleFlags console;
  // Of `ps`.
  std::string text;
  bool only_gpu = false;
};

// `subject` is --core or --replay.
absl::Status RefuseIdleFlags(const DebugFlags& flags, const Invocation& call, const char* subject) {
  const v1::StartRequest::Launch& launch = flags.launch;
  const bool is_replay = !flags.replay.empty();
  const bool starts_nothing = launch.program().empty();
  for (const auto& [flag, is_idle] :
       {std::pair{"--child", !launch.child().empty()},
        {"--debugger-on host", launch.debugger_on() == "host"},
        {"a setting of the board", !flags.request.board().empty()},
        {"--profile", starts_nothing && !launch.profile().empty()},
        {"--build-on", starts_nothing && !launch.build_on().empty()},
        {"--dump", !flags.dump.empty()},
        {"--python", starts_nothing && !launch.python().empty()},
        {"--guard", starts_nothing && launch.guard()},
        {"--catch", starts_nothing && launch.catch_nan()},
        {"--env", starts_nothing && !launch.environment().empty()},
        {"an argument after --", starts_nothing && !call.trailing.empty()},
        {"PROGRAM", is_replay && !launch.program().empty()},
        {"--core", is_replay && !flags.core.empty()},
        {"--debugger", is_replay && !flags.request.debugger().empty()}}) {
    if (is_idle) return Misuse(absl::StrCat(flag, " has no effect with ", subject));
  }
  return absl::OkStatus();
}

absl::StatusOr<int> StartAtConsole(const DebugFlags& flags, const Invocation& call,
                                   v1::StartRequest request) {
  const bool is_interactive = flags.console.is_interactive();
  if (!request.has_grace_seconds() && !is_interactive)
    request.set_grace_seconds(kUnattendedGraceSeconds);
  ASSIGN_OR_RETURN(debug::SessionPlan plan,
                   ops::PlanSession(call.caller(), request,
                                    is_interactive ? std::optional(OwnTerminal()) : std::nullopt));
  return OpenConsole(flags.console, std::move(plan));
}

absl::StatusOr<int> DebugCommand(const DebugFlags& flags, const Invocation& call) {
  v1::StartRequest request = flags.request;
  v1::StartRequest::Launch launch = flags.launch;
  *launch.mutable_arguments() = ToField(call.trailing);
  launch.set_no_recorder(flags.dump == "off");
  if (!flags.replay.empty()) {
    RETURN_IF_ERROR(RefuseIdleFlags(flags, call, "--replay"));
    request.set_replay(flags.replay);
  } else if (!flags.core.empty()) {
    RETURN_IF_ERROR(RefuseIdleFlags(flags, call, "--core"));
    request.mutable_dump()->set_file(flags.core);
    request.mutable_dump()->set_program(launch.program());
    if (!launch.program().empty()) *request.mutable_dump()->mutable_rerun() = launch;
  } else if (launch.program().empty()) {
    return Misuse("give a PROGRAM, or --core FILE");
  } else {
    *request.mutable_launch() = launch;
  }
  return StartAtConsole(flags, call, std::move(request));
}

absl::StatusOr<int> AttachCommand(const DebugFlags& flags, const Invocation& call) {
  v1::StartRequest request = flags.request;
  *request.mutable_attach() = flags.attach;
  return StartAtConsole(flags, call, std::move(request));
}

void PrintProcess(const v1::RunningProcess& process) {
  std::string place = process.unit();
  if (!process.container().empty()) {
    absl::StrAppend(&place, place.empty() ? "" : ", ", "container",
                    process.container() == "yes" ? "" : " " + process.container());
  }
  const char* gpu = process.uses_gpu() ? "yes" : "no";
  std::cout << Printable(absl::StrFormat("%7d  %-10s  %-3s  %s%s\n", process.pid(), process.user(),
                                         process.has_uses_gpu() ? gpu : "?", process.command(),
                                         place.empty() ? "" : "  [" + place + "]"));
}

absl::Status PsCommand(const DebugFlags& flags, const Invocation& call) {
  ASSIGN_OR_RETURN(const v1::ProcessListReport all, ops::ListProcesses(call.caller(), {}));
  v1::ProcessListReport report;
  for (const v1::RunningProcess& process : all.processes()) {
    const bool matches = absl::StrContains(process.command(), flags.text) ||
                         absl::StrContains(process.unit(), flags.text);
    if (matches && (process.uses_gpu() || !flags.only_gpu)) *report.add_processes() = process;
  }
  if (call.PrintJson(report)) return absl::OkStatus();
  std::cout << "    PID  USER        GPU  COMMAND\n";
  for (const v1::RunningProcess& process : report.processes()) PrintProcess(process);
  return absl::OkStatus();
}

}  // namespace

void AddDebugCommands(CommandLine& line) {
  using enum CommandLine::Takes;
  auto& flags = line.NewFlags<DebugFlags>();
  v1::StartRequest& request = flags.request;
  CLI::App& debug = line.Add(line.root(), "debug", "Debug a program on the board, or open a dump",
                             kTarget | kTrailing, std::bind_front(DebugCommand, std::cref(flags)));
  debug.footer(
      "With no --ex, it runs to the first kernel. The program's own arguments follow --.\n");
  AddLaunchOptions(debug, flags.launch);
  AddCheckOptions(debug, flags.launch);
  AddSessionOptions(debug, request);
  flags.console.AddTo(debug);
  debug
      .add_option("--child", *flags.launch.mutable_child(),
                  "PROGRAM is a launcher: debug this program that it starts")
      ->type_name("NAME");
  AddChoice(debug, "--debugger-on", {"auto", "board", "host"}, *flags.launch.mutable_debugger_on(),
            "Where cuda-gdb runs; on the host, it uses cuda-gdbserver on the board");
  AddChoice(debug, "--dump", {"small", "off"}, flags.dump,
            "With off, the recorder stays out of the program, so a fault has no launch");
  debug
      .add_option_function<std::string>(
          "--core",
          [&flags](const std::string& file) {
            flags.core = file.empty() ? ops::kLatestCrash : file;
          },
          "Open a GPU dump, bundle or core file: a path on the host, :/a/path on the board, or an "
          "id from `jdbg crashes` (default: the latest crash)")
      ->expected(0, 1)
      ->type_name("FILE");
  debug
      .add_option("--replay", flags.replay,
                  "Replay the session of a file that JDBG_LOG wrote, with no board")
      ->type_name("FILE");
  debug
      .add_option("--debugger", *request.mutable_debugger(),
                  "The cuda-gdb or gdb to use, where it runs")
      ->type_name("PATH");

  CLI::App& ps = line.AddPlain(line.root(), "ps", "List the board's processes", kTarget | kJson,
                               std::bind_front(PsCommand, std::cref(flags)));
  ps.add_option("TEXT", flags.text, "Only processes with this text in their command or unit");
  ps.add_flag("--gpu", flags.only_gpu, "Only processes that use the GPU");

  CLI::App& attach =
      line.Add(line.root(), "attach", "Debug a running process. It continues when you quit",
               kTarget, std::bind_front(AttachCommand, std::cref(flags)));
  attach
      .add_option("PROCESS", *flags.attach.mutable_process(),
                  "A pid, a program's name, or a unit as NAME.service")
      ->required();
  AddSessionOptions(attach, request);
  flags.console.AddTo(attach);
  attach
      .add_option("--debugger", *request.mutable_debugger(), "The board's cuda-gdb or gdb to use")
      ->type_name("PATH");
  AddChoice(attach, "--service-watchdog", {"off", "keep"}, *flags.attach.mutable_service_watchdog(),
            "For a service that systemd would kill while it is paused (default: ask)");
}

}  // namespace jdbg::cli
