#include <sys/prctl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdint>
#include <functional>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/options.h"
#include "client/frontends/cli/verdict_output.h"
#include "client/frontends/terminal/signal_watcher.h"
#include "client/frontends/terminal/terminal_io.h"
#include "client/frontends/terminal/tty.h"
#include "client/lib/ci/suite_folder.h"
#include "client/lib/ci/suite_step.h"
#include "client/lib/job/job.h"
#include "client/lib/probes/trace_report.h"
#include "client/lib/target/launch.h"
#include "client/lib/target/spare_link.h"
#include "client/lib/target/transport.h"
#include "client/ops/run.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::cli {
namespace {

struct RunFlags {
  v1::RunRequest request;
  std::optional<bool> terminal;
  // From `jdbg test`: its folder, and the number of a test.
  std::string suite;
  uint32_t suite_test = 0;
};

// What CTest starts for one test.
absl::StatusOr<int> RunTestOfSuite(const RunFlags& flags) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  // CTest would match its expressions against jdbg's messages too. The outcome has what they say.
  const Job job;
  const SignalWatcher signals = CancelOnSignal(job);
  TerminalIo io({.job = job});
  ASSIGN_OR_RETURN(const v1::TestResult result,
                   ci::RunSuiteTest(ci::SuiteFolder(flags.suite), flags.suite_test, job, io));
  // Only a signal is a failure that no property of a test, such as WILL_FAIL, turns into a pass.
  if (result.verdict() != v1::TestResult::PASSED && result.verdict() != v1::TestResult::FAILED)
    raise(SIGKILL);
  return result.exit_code();
}

absl::StatusOr<int> RunCommand(const RunFlags& flags, const Invocation& call) {
  if (flags.suite_test != 0) return RunTestOfSuite(flags);
  v1::RunRequest request = flags.request;
  const v1::VerdictOptions& options = request.options();
  // As a cross-compiling emulator, `jdbg run --` is given the program and its arguments together.
  std::vector<std::string> words = call.trailing;
  if (!request.launch().program().empty()) words.insert(words.begin(), request.launch().program());
  if (words.empty() || words.front().empty()) return Misuse("PROGRAM is required");
  if (!flags.suite.empty()) {
    TerminalIo io({.job = call.job});
    return ci::Emulate(ci::SuiteFolder(flags.suite), words, call.job, io);
  }
  RETURN_IF_ERROR(CheckVerdictFlags(options));
  if (!request.bundle().empty() && options.dump() == "off" && options.sanitize().empty())
    return Misuse("--bundle has no effect with --dump off");
  request.mutable_launch()->set_program(words.front());
  *request.mutable_launch()->mutable_arguments() = {words.begin() + 1, words.end()};

  if (request.detach() && flags.terminal.value_or(false))
    return Misuse("--tty has no effect with --detach");

  // A signal between two runs must still leave a report.
  const bool repeats = options.repeat() > 1 || request.check();
  const SignalWatcher signals = repeats ? CancelOnSignal(call.job) : SignalWatcher({}, nullptr);
  TerminalIo io({.output_fd = call.json ? STDERR_FILENO : STDOUT_FILENO,
                 .repeats = repeats,
                 .job = repeats ? std::optional(call.job) : std::nullopt});
  ops::RunPeer peer{.io = io, .shows_report = call.json, .leaves_spare_link = true};
  // A terminal would merge errors into output, so any redirection means pipes.
  if (flags.terminal.value_or(IsAtTerminal() && isatty(STDERR_FILENO) != 0))
    peer.terminal = OwnTerminal();
  if (!request.has_grace_seconds() && peer.terminal && IsAtTerminal())
    request.set_grace_seconds(kInteractiveGraceSeconds);
  ASSIGN_OR_RETURN(const v1::TestReport report, ops::Run(call.caller(), request, peer));
  if (request.detach() && report.error().empty()) {
    if (!call.PrintJson(report)) std::cout << report.session() << "\n";
    call.job.Tell(
        "it keeps running, and holds the board\n`jdbg session resume` shows its output, and `jdbg "
        "session kill ID` ends it.");
    return 0;
  }
  if (report.has_trace() && !call.json) std::cout << probes::FormatTrace(report.trace());
  if (!report.trace().saved().empty()) call.job.Tell("saved " + report.trace().saved());
  return ShowVerdicts(call, report);
}

absl::Status SpareLinkCommand(const std::string& target, const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  ASSIGN_OR_RETURN(const Transport transport, workspace.Reach(target));
  return KeepSpareLink(transport);
}

// What `run` and `check` share.
CLI::App& AddProgramCommand(CommandLine& line, const char* name, const char* help,
                            RunFlags& flags) {
  using enum CommandLine::Takes;
  v1::RunRequest& request = flags.request;
  CLI::App& app = line.Add(line.root(), name, help, kTarget | kJson | kTrailing,
                           std::bind_front(RunCommand, std::cref(flags)));
  app.footer("The program's own arguments follow --.\n");
  AddLaunchOptions(app, *request.mutable_launch());
  AddSessionOptions(app, request);
  app.add_option("--bundle", *request.mutable_bundle(),
                 "Where to save a failure's bundle (default: in ~/.jdbg/crashes)")
      ->type_name("FILE");
  AddChoiceFlag(
      app, "--tty,!--no-tty", [&flags](bool has_one) { flags.terminal = has_one; },
      "Give the program a terminal; by default, if jdbg has one");
  return app;
}

void AddCheckCommand(CommandLine& line) {
  auto& flags = line.NewFlags<RunFlags>();
  v1::RunRequest& request = flags.request;
  request.set_check(true);
  CLI::App& check = AddProgramCommand(
      line, "check", "Run a program under every checker: overruns, races and unset memory", flags);
  AddCatchOption(check, [&request] { request.mutable_launch()->set_catch_nan(true); });
  AddReportOptions(check, *request.mutable_options(), "End each checker's run after this long");
}

void AddTraceCommand(CommandLine& line) {
  auto& flags = line.NewFlags<RunFlags>();
  v1::RunRequest::Trace& request = *flags.request.mutable_trace();
  CLI::App& trace = AddProgramCommand(
      line, "trace", "Show values from every GPU thread that passes a line, with no stop", flags);
  trace
      .add_option_function<std::vector<std::string>>(
          "EXPRESSION",
          [&request](const auto& given) { *request.mutable_expressions() = ToField(given); },
          "Up to 8 expressions. Each is a number or a pointer, and is read before the line runs")
      ->type_name("");
  trace.add_option("--at", *request.mutable_at(), "A line of GPU code, as FILE:LINE")
      ->type_name("PLACE")
      ->required();
  trace.add_option("--if", *request.mutable_condition(), "Only the threads where this holds")
      ->type_name("CONDITION");
  trace.add_option("--save", *request.mutable_save(), "Write every sample to a .csv or .npy file")
      ->type_name("FILE");
  trace
      .add_option_function<uint32_t>(
          "--rows", [&request](uint32_t rows) { request.set_rows(rows); },
          "Show this many samples (default: 10)")
      ->type_name("N")
      ->check(CLI::Range(0, 100'000).description(""));
  trace
      .add_option_function<uint32_t>(
          "--max-samples", [&request](uint32_t count) { request.set_max_samples(count); },
          "Keep at most this many samples (default: 4194304)")
      ->type_name("N")
      ->check(CLI::Range(1, 100'000'000).description(""));
  trace
      .add_option_function<double>(
          "--timeout",
          [&flags](double seconds) {
            flags.request.mutable_options()->set_timeout_seconds(seconds);
          },
          "End the program after this long, and show the samples so far")
      ->type_name("SECONDS");
}

}  // namespace

void AddRunCommands(CommandLine& line) {
  auto& flags = line.NewFlags<RunFlags>();
  CLI::App& run = AddProgramCommand(line, "run", "Run a program on the board", flags);
  AddCheckOptions(run, *flags.request.mutable_launch());
  AddVerdictOptions(run, *flags.request.mutable_options(),
                    "After this long, show where the program is, end it, and exit 124");
  run.add_flag_callback(
      "--detach", [&flags] { flags.request.set_detach(true); },
      "Leave it running, and print its session's id");
  AddCheckCommand(line);
  AddTraceCommand(line);

  // jdbg's own processes use the rest. With no group, they are left out of the help.
  run.add_option("--suite", flags.suite)->group("");
  run.add_option("--test", flags.suite_test)->group("")->needs("--suite");
  auto& target = line.NewFlags<std::string>();
  line.AddPlain(line.root(), kSpareLinkCommand, "", 0,
                std::bind_front(SpareLinkCommand, std::cref(target)))
      .group("")
      ->add_option("NAME", target);
}

}  // namespace jdbg::cli
