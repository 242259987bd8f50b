#include "client/lib/ci/suite.h"

#include <algorithm>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/secrets.h"
#include "base/text.h"
#include "client/lib/build/builder.h"
#include "client/lib/build/source_stamp.h"
#include "client/lib/ci/ctest_run.h"
#include "client/lib/ci/rack.h"
#include "client/lib/ci/test_files.h"
#include "client/lib/ci/test_leftovers.h"
#include "client/lib/reports/results_folder.h"
#include "client/lib/reports/wording.h"
#include "client/lib/run/verdict.h"
#include "proto/fields.h"
#include "proto/rewrite.h"

namespace jdbg::ci {
namespace {

// A fault of the tests' own comes first, or a job that retries on 125 would hide it.
int ExitCodeOf(const v1::TestReport& report) {
  using Result = v1::TestResult;
  for (const auto& [verdict, code] : {std::pair{Result::GPU_FAULT, kExitGpuFault},
                                      {Result::SANITIZER_FINDING, kExitGpuFault},
                                      {Result::FAILED, 1},
                                      {Result::CRASHED, 1},
                                      {Result::TIMED_OUT, kExitTimedOut},
                                      {Result::NOT_RUN, kExitFailed},
                                      {Result::UNCHECKED, kExitFailed}}) {
    if (std::ranges::count(report.tests(), verdict, &Result::verdict) > 0) return code;
  }
  return 0;
}

class Suite {
 public:
  Suite(const SuiteOptions& options, v1::TestReport& report)
      : options_(options),
        report_(report),
        plan_(options.plan),
        folder_(SuiteFolder::Of(options.project.root)),
        alias_(options.project.root) {}

  absl::Status Run() {
    RETURN_IF_ERROR(alias_.MakeOnHost());
    const absl::Cleanup remove = [this] { alias_.RemoveFromHost(); };
    Rack rack(folder_, alias_);
    absl::Status status = Build(rack);
    if (status.ok()) status = RunTests(rack);
    NoteLostBoards();
    const int of_tests = ExitCodeOf(report_);
    report_.set_exit_code(of_tests == 0 && !status.ok() ? kExitFailed : of_tests);
    if (!job_.is_cancelled()) return status;
    report_.set_exit_code(job_.cancelled_exit_code());
    return absl::CancelledError("the tests were cancelled\nThe boards have been released.");
  }

 private:
  absl::Status Build(Rack& rack) {
    ASSIGN_OR_RETURN(AgentClient* const first, rack.Connect(options_.boards));
    NoteLostBoards();
    plan_.set_jdbg_home(options_.boards.front().jdbg_home());
    plan_.set_project_root(options_.project.root);
    plan_.add_targets(first->target().name());
    RETURN_IF_ERROR(Save(plan_, folder_.plan()));
    const auto link = [&](const Path& folder) {
      return alias_.MakeOnBoard(*first, folder, plan_.grace_seconds());
    };
    BuildRequest request{.project = options_.project,
                         .connect = [first] { return first; },
                         .jdbg_home = plan_.jdbg_home(),
                         .deploy = options_.deploy,
                         .emulator = folder_.emulator(),
                         .for_tests = {{alias_.host(), link}}};
    request.project.root = alias_.root();
    request.project.deploy_paths.clear();
    ASSIGN_OR_RETURN(request.platform, Platform::Of(*first));
    RETURN_IF_ERROR(RemoveFilesMadeByTests(options_.project.root));
    const SourceStamp stamp(options_.project);
    ASSIGN_OR_RETURN(const Built built, BuildProject(std::move(request)));
    if (!built.provenance.is_built_on_board())
      RETURN_IF_ERROR(GiveDiscoveryTime(built.report.folder()));
    build_folder_ = alias_.Leave(built.report.folder());
    // For `jdbg debug` of a test's program, which knows the project by its ordinary path.
    provenance_ = options_.deploy.provenance;
    provenance_.MergeFrom(built.provenance);
    provenance_.set_source(options_.project.root);
    provenance_.set_build_folder(build_folder_);
    provenance_.set_stamp(stamp.Finish(build_folder_));
    // CTest would make it, and tests write there.
    RETURN_IF_ERROR(MakeFolders(Path(build_folder_) / "Testing/Temporary"));
    return RecordBuiltFiles(options_.project.root, build_folder_);
  }

  absl::StatusOr<Provisions> ListProvisions() {
    DeployOptions deploy =
        ForScratchDeploy(options_.deploy, options_.deploy.tests_name, v1::Manifest::PURPOSE_TESTS);
    deploy.clears_leftovers = true;
    deploy.provenance = provenance_;
    deploy.shows_progress = options_.boards.size() == 1;
    ASSIGN_OR_RETURN(Sources sources, ListDataFiles(options_.project, plan_.results_folder()));
    *plan_.mutable_left_out() = ToField(sources.left_out);
    ASSIGN_OR_RETURN(PreparedFiles data, PrepareFiles(sources.roots, deploy));
    ASSIGN_OR_RETURN(PreparedFiles built,
                     PrepareFiles(ListBuiltFiles(options_.project.root, build_folder_), deploy));
    return Provisions{options_.settings,
                      plan_.grace_seconds(),
                      std::move(data),
                      std::move(built),
                      deploy,
                      DescribeLeftOut(options_.project.root, sources.left_out),
                      plan_.has_catch_faults() ? std::optional(plan_.catch_faults()) : std::nullopt,
                      ToEnvironment(plan_.environment())};
  }

  absl::Status RunTests(Rack& rack) {
    ASSIGN_OR_RETURN(Provisions provisions, ListProvisions());

    RETURN_IF_ERROR(rack.Prepare(std::move(provisions), job_.cancel_fd()));
    NoteLostBoards();
    plan_.clear_targets();
    for (const Transport& board : options_.boards) plan_.add_targets(board.target().name());
    plan_.set_is_deployed(true);
    RETURN_IF_ERROR(Save(plan_, folder_.plan()));
    ASSIGN_OR_RETURN(std::vector<ListedTest> tests,
                     ListTests(alias_.Enter(build_folder_), options_.selection,
                               options_.timeout_seconds, folder_, alias_, job_));
    RETURN_IF_ERROR(HideSecrets(tests));
    for (const ListedTest& listed : tests) {
      *report_.add_tests() =
          NotRun(listed.test.name(), absl::CancelledError("the suite ended before it"));
    }
    RETURN_IF_ERROR(RunCtest(
        tests, folder_,
        {.parallel = options_.boards.size() * plan_.jobs(),
         .repeat = options_.repeat,
         .cancel_fd = job_.cancel_fd()},
        [&](uint32_t number, const suite::Outcome& outcome) { Record(rack, number, outcome); }));
    return job_.is_cancelled() ? absl::OkStatus() : Fetch(rack);
  }

  // A parameter may be part of a test's name, and that name is part of a file's. And one test may
  // print what another was given.
  absl::Status HideSecrets(std::vector<ListedTest>& tests) {
    for (const ListedTest& listed : tests) {
      for (const StringField* words : {&listed.test.command(), &listed.test.environment()}) {
        Secrets own({});
        own.AddFromWords(ToVector(*words));
        if (own.has_any()) plan_.mutable_secret_words()->MergeFrom(*words);
      }
    }
    Secrets secrets({CurrentEnvironment(), ToEnvironment(plan_.environment())});
    secrets.AddFromWords(ToVector(plan_.secret_words()));
    for (ListedTest& listed : tests) listed.test.set_name(secrets.Hide(listed.test.name()));
    return Save(plan_, folder_.plan());
  }

  void Record(const Rack& rack, uint32_t number, const suite::Outcome& outcome) {
    v1::TestResult& result = *report_.mutable_tests(static_cast<int>(number) - 1) =
        outcome.result();
    if (result.verdict() == v1::TestResult::PASSED && result.runs() < options_.repeat) {
      result = NotRun(result.name(),
                      absl::CancelledError(absl::StrCat("the suite ended after ",
                                                        Count(result.runs(), "run"), " of it")));
      return;
    }
    MarkIfUnchecked(outcome.unchecked_reason(), result);
    RewriteTexts(result, [this](const std::string& text) { return alias_.Leave(text); });
    rack.AddSamples(result, absl::FromUnixMicros(outcome.started()));
    NoteLostBoards();
    done_.insert(number);
    options_.on_result(result, done_.size(), report_.tests_size());
  }

  absl::Status Fetch(const Rack& rack) {
    const reports::ResultsFolder results(plan_.results_folder());
    absl::Status status;
    for (AgentClient* agent : rack.Working()) {
      status.Update(results.Fetch(*agent, alias_.Enter(build_folder_), options_.fetch,
                                  options_.boards.size() > 1 ? agent->target().name() : "",
                                  report_));
    }
    return status;
  }

  void NoteLostBoards() {
    // A cancelled call says nothing of its board.
    if (job_.is_cancelled()) return;
    for (const Transport& board : options_.boards) {
      const std::string& target = board.target().name();
      const std::optional<std::string> cause = folder_.WhyLost(target);
      if (!cause ||
          std::ranges::count(report_.lost_boards(), target, &v1::TestReport::LostBoard::target) > 0)
        continue;
      v1::TestReport::LostBoard& lost = *report_.add_lost_boards();
      lost.set_target(target);
      lost.set_cause(*cause);
      // The loss of the only board before any test is the suite's own error.
      if (options_.boards.size() > 1 || !report_.tests().empty())
        job_.Warn(reports::Describe(lost));
    }
  }

  const SuiteOptions& options_;
  const Job& job_ = options_.deploy.job;
  v1::TestReport& report_;
  suite::Plan plan_;
  const SuiteFolder folder_;
  const AliasPath alias_;
  std::string build_folder_;
  v1::Provenance provenance_;
  std::set<uint32_t> done_;
};

}  // namespace

absl::Status RunSuite(const SuiteOptions& options, v1::TestReport& report) {
  return Suite(options, report).Run();
}

}  // namespace jdbg::ci
