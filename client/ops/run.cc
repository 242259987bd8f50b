#include "client/ops/run.h"

#include <unistd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/files.h"
#include "base/quota.h"
#include "base/status.h"
#include "base/text.h"
#include "client/lib/board/lease_messages.h"
#include "client/lib/faults/source_finder.h"
#include "client/lib/job/job.h"
#include "client/lib/reports/results_folder.h"
#include "client/lib/reports/sampler.h"
#include "client/lib/reports/wording.h"
#include "client/lib/run/checkers.h"
#include "client/lib/run/runner.h"
#include "client/lib/run/verdict.h"
#include "client/lib/symbols/source_map.h"
#include "client/lib/symbols/symbol_store.h"
#include "client/lib/target/launch.h"
#include "client/lib/target/remote_session.h"
#include "client/lib/target/transport.h"
#include "client/ops/report_writer.h"
#include "client/ops/trace.h"
#include "proto/fields.h"

namespace jdbg::ops {
namespace {

bool WritesResults(const v1::VerdictOptions& options) {
  return !options.results().empty() || !options.fetch().empty();
}

// With no `bundle`, a failure's goes into the user's folder of crashes.
absl::StatusOr<JudgedRun> RunAndExplain(const Workspace& workspace, AgentClient& agent,
                                        const Launch& launch, const RunOptions& options,
                                        const std::vector<Path>& source_roots, const Path& bundle,
                                        ProgramIo& io,
                                        decltype(&RunAndJudge) run_and_judge = RunAndJudge) {
  const Path crashes = workspace.crashes();
  const std::string name =
      absl::StrCat(launch.program.filename().string(),
                   absl::FormatTime("-%Y%m%d-%H%M%S-", absl::Now(), absl::LocalTimeZone()),
                   getpid(), kBundleExtension);
  ASSIGN_OR_RETURN(JudgedRun run,
                   run_and_judge(agent, launch, options,
                                 {.sources = faults::SourceFinder(SourceMap(source_roots)),
                                  .symbols = SymbolStore(workspace.home),
                                  .bundle = bundle.empty() ? crashes / name : bundle,
                                  .is_bundle_private = bundle.empty()},
                                 io));
  if (!run.result.bundle().empty()) EnforceQuota(crashes, Workspace::kCrashesQuotaBytes);
  return run;
}

// Keeps the board and its settings between the runs, and until their files are fetched.
absl::StatusOr<std::unique_ptr<RemoteSession>> HoldBetweenRuns(AgentClient& agent, Launch& launch) {
  v1::StartSession start = launch.SessionSettings();
  start.mutable_hold();
  start.clear_terminal();

  return RemoteSession::Start(agent, start, {.on_lease = std::exchange(launch.on_lease, nullptr)});
}

// Until the first run that does not pass.
absl::StatusOr<JudgedRun> RunRepeatedly(
    const Job& job, uint32_t repeat, ProgramIo& io,
    const std::function<absl::StatusOr<JudgedRun>()>& run_once) {
  for (uint32_t runs = 1;; ++runs) {
    if (runs > 1) RETURN_IF_ERROR(io.Rewind());
    absl::StatusOr<JudgedRun> run = run_once();
    if (job.is_cancelled() && !(run.ok() && reports::IsFailure(run->result))) {
      run = JudgedRun{.result = NotRun("", absl::CancelledError("was cancelled")),
                      .was_cancelled = true};
      run->result.set_exit_code(job.cancelled_exit_code());
    }
    RETURN_IF_ERROR(run.status());
    run->result.set_runs(runs);
    const bool has_passed = run->result.verdict() == v1::TestResult::PASSED;
    if (has_passed && runs < repeat) continue;
    if (repeat > 1)
      job.Tell(has_passed ? absl::StrCat("all ", runs, " runs passed")
                          : absl::StrCat("stopped at run ", runs, " of ", repeat));
    return run;
  }
}

absl::Status FetchFiles(AgentClient& agent, const Launch& launch, const v1::VerdictOptions& wanted,
                        ReportWriter& writer) {
  const reports::ResultsFolder& results = writer.results();
  v1::TestReport& report = writer.report();
  RETURN_IF_ERROR(results.Fetch(agent, launch.folder, ToVector(wanted.fetch()), "", report));
  if (!report.fetched().empty()) {
    agent.job().Tell(absl::StrCat("fetched ", Count(report.fetched_size(), "file"), " into ",
                                  results.files().string()));
  }
  return absl::OkStatus();
}

absl::Status ChooseDetached(const v1::RunRequest& request, LaunchChoice& choice) {
  constexpr uint32_t kSecondsKeptAfterExit = 24 * 3600;
  const v1::VerdictOptions& options = request.options();
  if (WritesResults(options) || !options.junit().empty() || options.repeat() > 1 ||
      !request.bundle().empty() || request.check() || request.has_trace() ||
      !request.input().empty()) {
    return absl::InvalidArgumentError(
        "a detached run has no input and no report, and is not repeated\nLeave out --detach, or "
        "--results, --fetch, --junit, --bundle and --repeat.");
  }
  choice.terminal.reset();
  if (!request.has_grace_seconds()) choice.grace_seconds = kSecondsKeptAfterExit;
  return absl::OkStatus();
}

absl::Status RunAndReport(const Workspace& workspace, const v1::RunRequest& request,
                          const LaunchChoice& choice, const RunPeer& peer, ReportWriter& writer) {
  const v1::VerdictOptions& wanted = request.options();
  const Job& job = workspace.job;
  std::optional<Trace> trace;
  if (request.has_trace()) {
    ASSIGN_OR_RETURN(trace,
                     Trace::Plan(workspace, request.trace(), SourceRootsOf(workspace, choice)));
  }
  RETURN_IF_ERROR(DeployIfWanted(workspace, request.launch(), choice));
  const bool needs_hold =
      wanted.repeat() > 1 || trace || request.check() || !wanted.fetch().empty();
  ASSIGN_OR_RETURN(Transport transport, workspace.Reach(workspace.ChosenTarget()));
  transport.UseSpareLinks(peer.leaves_spare_link && !needs_hold);
  ASSIGN_OR_RETURN(const auto agent, AgentClient::Connect(transport));
  ASSIGN_OR_RETURN(Launch launch, PrepareLaunch(workspace, *agent, choice));
  RETURN_IF_ERROR(AskForLease(*agent, choice.settings.board,
                              "run " + launch.program.filename().string(), {}, launch));
  ASSIGN_OR_RETURN(const std::unique_ptr<RemoteSession> hold,
                   needs_hold ? HoldBetweenRuns(*agent, launch) : nullptr);
  if (trace) RETURN_IF_ERROR(trace->Prepare(*agent, hold->opened().scratch_folder(), launch));

  v1::TestReport& report = writer.report();
  const reports::ResultsFolder& results = writer.results();
  const Path bundle = request.bundle().empty() && WritesResults(wanted)
                          ? results.FailureFile(1, report.name(), kBundleExtension)
                          : workspace.Resolve(request.bundle());
  RunOptions options{.catch_faults = ChooseCatch(wanted)};
  options.timeout.set_seconds(choice.settings.timeout_seconds.value_or(0));
  if (request.detach()) {
    ASSIGN_OR_RETURN(*report.mutable_session(), StartDetached(*agent, launch, options));
    return absl::OkStatus();
  }
  std::optional<reports::Sampler> sampler;
  if (peer.shows_report || WritesResults(wanted) || !wanted.junit().empty())
    sampler.emplace(*agent);
  ASSIGN_OR_RETURN(JudgedRun run, RunRepeatedly(job, wanted.repeat(), peer.io, [&] {
                     return RunAndExplain(workspace, *agent, launch, options,
                                          SourceRootsOf(workspace, choice), bundle, peer.io,
                                          request.check() ? RunEveryChecker : RunAndJudge);
                   }));
  run.result.set_name(report.name());
  if (sampler && !job.is_cancelled()) sampler->AddTo(run.result, run.start);
  for (const std::string& note : run.result.notes()) job.Warn(note);
  MarkIfUnchecked(run.unchecked_reason, run.result);
  *report.add_tests() = run.result;
  report.set_exit_code(run.result.exit_code());
  // Ctrl-C is how a camera's program ends.
  if (trace && !job.is_cancelled()) {
    ASSIGN_OR_RETURN(*report.mutable_trace(), trace->Collect(*agent));
  }
  return run.was_cancelled ? absl::OkStatus() : FetchFiles(*agent, launch, wanted, writer);
}

}  // namespace

absl::StatusOr<v1::TestReport> Run(const Caller& caller, const v1::RunRequest& request,
                                   const RunPeer& peer) {
  if (request.launch().program().empty())
    return absl::InvalidArgumentError("there is nothing to run\nName a program.");
  if (const auto& launch = request.launch();
      !launch.child().empty() || !launch.debugger_on().empty() || launch.stop_at_entry())
    return absl::InvalidArgumentError(
        "`child`, `debugger_on` and `stop_at_entry` have no effect on a run\nLeave them out, or "
        "use Start.");
  ASSIGN_OR_RETURN(const Workspace workspace,
                   Workspace::Open(caller, request.target(), ToVector(request.source_roots())));
  const v1::VerdictOptions& options = request.options();
  v1::StartRequest::Launch launch = request.launch();
  if (request.check()) launch.set_guard(true);
  RETURN_IF_ERROR(CheckCheckers(launch, options, request.check()));
  ASSIGN_OR_RETURN(LaunchChoice choice, ChooseLaunch(workspace, launch, request.board()));
  if (options.has_timeout_seconds()) choice.settings.timeout_seconds = options.timeout_seconds();
  if (request.has_grace_seconds()) choice.grace_seconds = request.grace_seconds();
  choice.terminal = peer.terminal;
  if (request.detach()) RETURN_IF_ERROR(ChooseDetached(request, choice));
  ASSIGN_OR_RETURN(
      ReportWriter writer,
      ReportWriter::Begin(workspace, options, WritesResults(options), choice.settings.variables,
                          Path(request.launch().program()).filename()));
  return writer.Finish(RunAndReport(workspace, request, choice, peer, writer));
}

absl::StatusOr<v1::TestResult> ResumeRun(const Workspace& workspace, AgentClient& agent,
                                         const v1::SessionSummary& session, const RunPeer& peer) {
  Launch launch{.program = session.note().program(), .on_lease = ShowLeaseEvents(agent)};
  if (session.has_terminal() && peer.terminal) launch.terminal = peer.terminal->size;
  if (!session.arguments().empty())
    launch.arguments.assign(session.arguments().begin() + 1, session.arguments().end());
  RunOptions options{.kept = session};
  if (session.note().catches_faults()) options.catch_faults.emplace();
  ASSIGN_OR_RETURN(JudgedRun run, RunAndExplain(workspace, agent, launch, options,
                                                workspace.source_roots, {}, peer.io));
  return std::move(run.result);
}

}  // namespace jdbg::ops
