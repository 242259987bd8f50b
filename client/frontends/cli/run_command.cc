#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/launching.h"
#include "client/frontends/cli/reporter.h"
#include "client/frontends/terminal/messages.h"
#include "client/frontends/terminal/signal_watcher.h"
#include "client/lib/reports/fetch.h"
#include "client/lib/reports/sampler.h"
#include "client/lib/reports/wording.h"
#include "client/lib/run/program_input.h"
#include "client/lib/target/remote_session.h"
#include "client/lib/target/spare_link.h"

namespace jdbg::cli {
namespace {

RunOptions ChooseRunOptions(const Context& context) {
  const Arguments& arguments = context.arguments;
  RunOptions options;
  options.timeout.set_seconds(context.launch.timeout_seconds.value_or(0));
  options.catch_faults = ChooseCatch(arguments.dump, arguments.sanitizer);
  if (arguments.json) options.output_fd = STDERR_FILENO;
  return options;
}

// Keeps the board and its settings between the runs, and until their files are fetched.
absl::StatusOr<std::unique_ptr<RemoteSession>> HoldBetweenRuns(AgentClient& agent, Launch& launch) {
  v1::StartSession start = launch.SessionSettings();
  start.mutable_hold();
  start.clear_terminal();

  return RemoteSession::Start(agent, start, {.on_lease = std::exchange(launch.on_lease, nullptr)});
}

// Until the first run that does not pass.
absl::StatusOr<JudgedRun> RunRepeatedly(const Context& context, AgentClient& agent,
                                        const Launch& launch, const Path& bundle) {
  const uint32_t repeat = context.arguments.repeat;
  RunOptions options = ChooseRunOptions(context);
  std::optional<Cancellation> cancellation;
  if (repeat > 1) options.cancel_fd = cancellation.emplace().fd();
  // Each run gets the same input, unless a person types it.
  const off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
  std::string piped;
  if (repeat > 1 && input_start < 0 && isatty(STDIN_FILENO) == 0) options.input_record = &piped;
  for (uint32_t runs = 1;; ++runs) {
    if (piped.size() > kMaxRepeatedInputBytes) {
      return absl::OutOfRangeError(
          "--repeat keeps at most 64 MiB of piped input\nGive the input as a file, with <.");
    }
    if (runs > 1 && input_start >= 0) lseek(STDIN_FILENO, input_start, SEEK_SET);
    ASSIGN_OR_RETURN(JudgedRun run, RunAndExplain(context, agent, launch, options, bundle));
    if (cancellation && cancellation->signal() != 0 && !reports::IsFailure(run.result)) {
      run.result = NotRun(run.result.name(), absl::CancelledError("was cancelled"));
      run.result.set_exit_code(ExitStatus{.signal = cancellation->signal()}.ShellCode());
      run.was_cancelled = true;
    }
    run.result.set_runs(runs);
    const bool has_passed = run.result.verdict() == v1::TestResult::PASSED;
    if (has_passed && runs < repeat) continue;
    if (repeat > 1)
      Tell(has_passed ? absl::StrCat("all ", runs, " runs passed")
                      : absl::StrCat("stopped at run ", runs, " of ", repeat));
    return run;
  }
}

absl::Status RunAndReport(const Context& context, Reporter& reporter) {
  const Arguments& arguments = context.arguments;
  const bool needs_hold = arguments.repeat > 1 || !arguments.fetch.empty();
  const bool wants_samples =
      reporter.writes_results() || !arguments.junit.empty() || arguments.json;
  ASSIGN_OR_RETURN(Transport transport, context.Reach(context.ChosenTarget()));
  transport.UseSpareLinks(!needs_hold);
  ASSIGN_OR_RETURN(const auto agent, AgentClient::Connect(transport));
  // A terminal would merge errors into output, so any redirection means pipes.
  const bool with_terminal =
      arguments.terminal.value_or(IsAtTerminal() && isatty(STDERR_FILENO) != 0);
  ASSIGN_OR_RETURN(Launch launch,
                   PrepareLaunch(context, *agent, context.launch.program, with_terminal));
  RETURN_IF_ERROR(
      AskForLease(context, *agent, "run " + launch.program.filename().string(), {}, launch));
  ASSIGN_OR_RETURN(const std::unique_ptr<RemoteSession> hold,
                   needs_hold ? HoldBetweenRuns(*agent, launch) : nullptr);

  v1::TestReport& report = reporter.report();
  const reports::ResultsFolder& results = reporter.results();
  const Path bundle = arguments.bundle.empty() && reporter.writes_results()
                          ? results.FailureFile(1, report.name(), kBundleExtension)
                          : Path(arguments.bundle);
  std::optional<reports::Sampler> sampler;
  if (wants_samples) sampler.emplace(*agent);
  ASSIGN_OR_RETURN(JudgedRun run, RunRepeatedly(context, *agent, launch, bundle));
  run.result.set_name(report.name());

  if (sampler) sampler->AddTo(run.result, run.start);
  for (const std::string& note : run.result.notes()) Warn(note);
  MarkIfUnchecked(run.unchecked_reason, run.result);
  *report.add_tests() = run.result;
  report.set_exit_code(run.result.exit_code());
  if (run.was_cancelled) return absl::OkStatus();

  ASSIGN_OR_RETURN(const std::vector<Path> files,
                   reports::FetchMatches(*agent, launch.folder, arguments.fetch, results.files()));
  results.NoteFetched(files, report);
  if (!files.empty())
    Tell(absl::StrCat("fetched ", Count(files.size(), "file"), " into ", results.files().string()));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<int> RunCommand(const Context& context) {
  ASSIGN_OR_RETURN(Reporter reporter,
                   Reporter::Begin(context, Path(context.arguments.program).filename()));
  return reporter.Finish(RunAndReport(context, reporter));
}

absl::Status SpareLinkCommand(const Context& context) {
  ASSIGN_OR_RETURN(const Transport transport, context.Reach(context.arguments.name));
  return KeepSpareLink(transport);
}

}  // namespace jdbg::cli
