#include "client/lib/ci/suite_step.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/frontends/terminal/signal_watcher.h"
#include "client/lib/board/lease_request.h"
#include "client/lib/ci/alias_path.h"
#include "client/lib/ci/test_environment.h"
#include "client/lib/ci/test_files.h"
#include "client/lib/ci/test_needs.h"
#include "client/lib/deploy/checkout.h"
#include "client/lib/deploy/deployer.h"
#include "client/lib/reports/results_folder.h"
#include "client/lib/run/setup_script.h"
#include "client/lib/run/verdict.h"
#include "client/lib/target/target_store.h"

namespace jdbg::ci {
namespace {

// A test that takes boards down must not get the whole rack.
constexpr int kMaxAttempts = 3;
constexpr double kEmulatedSeconds = 300;

absl::StatusOr<std::unique_ptr<AgentClient>> ConnectForStep(const Path& jdbg_home,
                                                            const std::string& name) {
  ASSIGN_OR_RETURN(v1::Target target, TargetStore(jdbg_home).Load(name));
  Transport transport(std::move(target), jdbg_home);
  transport.UseSpareLinks(true);
  return AgentClient::Connect(transport);
}

// One test, or one program of the discovery, on its way through the boards.
class Step {
 public:
  // The program's output goes to `output`, and its errors there too unless `number` is zero.
  Step(const Path& jdbg_home, const SuiteFolder& suite, const suite::Plan& plan, uint32_t number,
       suite::Test test, int output)
      : jdbg_home_(jdbg_home),
        suite_(suite),
        plan_(plan),
        number_(number),
        test_(std::move(test)),
        output_(output) {}

  absl::StatusOr<JudgedRun> Run() {
    if (test_.command().empty()) {
      return absl::NotFoundError(
          "CTest finds no program for it\nCheck its add_test(), and that the build makes the "
          "program.");
    }
    for (int attempt = 1;; ++attempt) {
      RETURN_IF_ERROR(TakeBoard());
      absl::StatusOr<JudgedRun> run = RunHere();
      // A board that shuts down kills its programs first.
      const bool has_passed = run.ok() && run->result.verdict() == v1::TestResult::PASSED;
      const absl::Status held =
          has_passed || cancellation_.signal() != 0 ? absl::OkStatus() : CheckHold();
      if (held.ok() && !absl::IsUnavailable(run.status())) return run;
      const absl::Status cause = run.ok() ? held : run.status();
      if (!held.ok()) suite_.MarkLost(target_, cause.message());
      notes_.push_back(absl::StrCat("It was run again, after ",
                                    held.ok() ? "a lost link to '" : "the loss of '", target_,
                                    "'."));
      if (attempt == kMaxAttempts)
        return WithContext(cause, absl::StrCat("its board or link was lost ", attempt, " times"));
    }
  }

  const std::vector<std::string>& notes() const { return notes_; }

  // After Run. Empty if the test lacked nothing.
  std::string FindObstacle(const v1::TestResult& result) const {
    if (result.verdict() != v1::TestResult::FAILED) return "";
    if (test_.runs_on_host()) {
      return absl::StrContains(result.output(), "Exec format error")
                 ? "It starts a program of the board's, which cannot run on the host. Give that a "
                   "test of its own."
                 : "";
    }
    return FindMissingInput(*agent_, plan_, test_, result);
  }

 private:
  absl::Status TakeBoard() {
    slot_.Close();
    do {
      ASSIGN_OR_RETURN(group_lock_, test_.group() == 0 ? Fd() : LockGroup());
      const std::string pinned = LoadGroup().target();
      std::vector<std::string> targets = ToVector(plan_.targets());
      std::erase_if(targets, [&](const std::string& target) { return suite_.WhyLost(target); });
      if (targets.empty()) return absl::FailedPreconditionError("every board has dropped out");
      if (std::ranges::count(targets, pinned) > 0) targets = {pinned};
      if (TakeSlot(targets)) return absl::OkStatus();
      group_lock_.Close();
    } while (!WaitReadable({cancellation_.fd()}, absl::Milliseconds(20)));
    return absl::CancelledError("the suite ended before it");
  }

  bool TakeSlot(const std::vector<std::string>& targets) {
    for (uint32_t slot = 0; slot < plan_.jobs(); ++slot) {
      for (const std::string& target : targets) {
        if (!IsFile(suite_.BoardFile(target))) continue;
        slot_ = LockFile(suite_.SlotFile(target, slot), LOCK_EX | LOCK_NB).value_or(Fd());
        target_ = target;
        if (slot_.valid()) return true;
      }
    }
    return false;
  }

  absl::StatusOr<Fd> LockGroup() const {
    return LockFile(suite_.GroupFile(test_.group()) += ".lock", LOCK_EX);
  }
  suite::Group LoadGroup() const {
    return Load<suite::Group>(suite_.GroupFile(test_.group())).value_or(suite::Group());
  }

  absl::StatusOr<JudgedRun> RunHere() {
    const Fd group_lock = std::move(group_lock_);
    agent_.reset();
    ASSIGN_OR_RETURN(agent_, ConnectForStep(jdbg_home_, target_));
    if (group_lock.valid()) {
      RETURN_IF_ERROR(BringGroupHere());
      flock(group_lock.get(), LOCK_UN);
    }
    ASSIGN_OR_RETURN(JudgedRun run, RunOnce(number_, test_));
    if (test_.is_prerequisite() && run.result.verdict() == v1::TestResult::PASSED) {
      ASSIGN_OR_RETURN(const Fd lock, LockGroup());
      suite::Group group = LoadGroup();
      group.add_done(number_);
      RETURN_IF_ERROR(Save(group, suite_.GroupFile(test_.group())));
    }
    return run;
  }

  // What the group's earlier tests made was lost with their board.
  absl::Status BringGroupHere() {
    suite::Group group = LoadGroup();
    if (group.target() == target_) return absl::OkStatus();
    for (const uint32_t number : group.done()) {
      ASSIGN_OR_RETURN(const suite::Test earlier, Load<suite::Test>(suite_.TestFile(number)));
      ASSIGN_OR_RETURN(const JudgedRun again, RunOnce(number, earlier));
      if (again.result.verdict() != v1::TestResult::PASSED) {
        return absl::FailedPreconditionError(absl::StrCat(
            "it needs ", earlier.name(), ", which did not pass again on '", target_, "'"));
      }
    }
    group.set_target(target_);
    return Save(group, suite_.GroupFile(test_.group()));
  }

  absl::StatusOr<JudgedRun> RunOnce(uint32_t number, const suite::Test& test) {
    // CTest must see the output of the last attempt alone.
    if (ftruncate(output_, 0) != 0 || lseek(output_, 0, SEEK_SET) != 0)
      return ErrnoError("keep the output");
    Launch launch{.program = test.command(0),
                  .arguments = {test.command().begin() + 1, test.command().end()},
                  .variables = ToEnvironment(plan_.environment()),
                  .folder = test.folder(),
                  .grace_seconds = plan_.grace_seconds(),
                  .is_test = number != 0};
    if (test.runs_on_host()) return RunOnHost(number, test, std::move(launch));
    RETURN_IF_ERROR(ApplySetupScripts(*agent_, ToVector(plan_.setup_scripts()), launch));
    RETURN_IF_ERROR(AddTestEnvironment(test, agent_->login_environment(), launch));
    RETURN_IF_ERROR(FindFiles(test, launch));
    // The suite holds the board under the same name, unless it has lost it.
    ASSIGN_OR_RETURN(launch.lease,
                     MakeLeaseRequest(*agent_, {.wait_seconds = 0}, "test " + test.name(), {}));
    absl::StatusOr<JudgedRun> run = Judge(*agent_, number, test, launch);
    if (absl::IsNotFound(run.status()) && launch.program.is_absolute() && IsFile(launch.program)) {
      return WithNextStep(run.status(),
                          "What a test builds on the host is not sent. Make the program part of "
                          "the default build.");
    }
    return run;
  }

  absl::StatusOr<JudgedRun> RunOnHost(uint32_t number, const suite::Test& test, Launch launch) {
    // Two builds in one folder would get in each other's way.
    ASSIGN_OR_RETURN(const Fd lock, LockFile(suite_.path() / "host.lock", LOCK_EX));
    ASSIGN_OR_RETURN(const auto host, ConnectForStep(jdbg_home_, kLocalTarget));
    RETURN_IF_ERROR(AddTestEnvironment(test, host->login_environment(), launch));
    ASSIGN_OR_RETURN(JudgedRun run, Judge(*host, number, test, launch));
    run.result.add_notes("It ran on the host, because its command is a compiler or a build tool.");
    return run;
  }

  absl::StatusOr<JudgedRun> Judge(AgentClient& agent, uint32_t number, const suite::Test& test,
                                  const Launch& launch) {
    RunOptions options{.output_fd = output_, .cancel_fd = cancellation_.fd()};
    options.timeout.set_seconds(test.timeout_seconds());
    options.timeout.set_seconds_after_match(test.seconds_after_match());
    *options.timeout.mutable_patterns() = test.timeout_patterns();
    if (number != 0 && !test.runs_on_host())
      options.catch_faults = ChooseCatch(plan_.dump(), plan_.sanitizer());
    return RunAndJudge(agent, launch, options,
                       {.sources = faults::SourceFinder(
                            SourceMap({plan_.source_roots().begin(), plan_.source_roots().end()})),
                        .symbols = SymbolStore(jdbg_home_),
                        .bundle = reports::ResultsFolder(plan_.results_folder())
                                      .FailureFile(number, test.name(), ".jdbg"),
                        .other_words = ToVector(plan_.secret_words())});
  }

  absl::Status FindFiles(const suite::Test& test, Launch& launch) const {
    const AliasPath alias(plan_.project_root());
    const bool is_tool =
        launch.program.is_absolute() && !launch.program.string().starts_with(alias.root().string());
    if (!is_tool && test.required_files().empty()) return absl::OkStatus();
    v1::SurveyRequest request;
    request.add_roots()->set_path(launch.program);
    for (const std::string& file : test.required_files())
      request.add_roots()->set_path(launch.folder / alias.Enter(file));
    for (v1::SurveyRequest::Root& root : *request.mutable_roots()) root.set_skip("^");
    std::vector<std::string> found;
    RETURN_IF_ERROR(agent_->Survey(request, [&](const v1::SurveyResponse& part) {
      found.insert(found.end(), part.roots().begin(), part.roots().end());
      return absl::OkStatus();
    }));
    found.resize(request.roots_size());
    // A tool of the host's, such as python3, then stands for the board's own.
    if (is_tool && found.front().empty()) launch.program = launch.program.filename();
    for (int i = 0; i < test.required_files_size(); ++i) {
      if (found[i + 1].empty())
        return absl::NotFoundError("it requires " + test.required_files(i) +
                                   ", which is not on the board");
    }
    return absl::OkStatus();
  }

  absl::Status CheckHold() {
    if (const std::optional<std::string> cause = suite_.WhyLost(target_))
      return absl::AbortedError(*cause);
    absl::StatusOr<v1::ListSessionsResponse> list =
        agent_ != nullptr ? agent_->ListSessions() : absl::UnavailableError("");
    if (!list.ok()) {
      ASSIGN_OR_RETURN(agent_, ConnectForStep(jdbg_home_, target_));
      list = agent_->ListSessions();
    }
    RETURN_IF_ERROR(list.status());
    ASSIGN_OR_RETURN(const suite::Board board, Load<suite::Board>(suite_.BoardFile(target_)));
    const auto is_hold = [&](const v1::SessionSummary& session) {
      return session.id() == board.hold() && !session.has_exit();
    };
    return std::ranges::any_of(list->sessions(), is_hold)
               ? absl::OkStatus()
               : absl::AbortedError("its agent was stopped, or the board was taken away");
  }

  const Path& jdbg_home_;
  const SuiteFolder& suite_;
  const suite::Plan& plan_;
  const uint32_t number_;
  const suite::Test test_;
  const int output_;
  const Cancellation cancellation_;
  // From the choice of a board until the group is there.
  Fd group_lock_;
  Fd slot_;
  std::string target_;
  std::unique_ptr<AgentClient> agent_;
  std::vector<std::string> notes_;
};

absl::StatusOr<Fd> OpenSpool(const SuiteFolder& suite) {
  const Path file = suite.path() / absl::StrCat("output.", getpid());
  ASSIGN_OR_RETURN(Fd spool, OpenFile(file, O_RDWR | O_CREAT));
  unlink(file.c_str());
  return spool;
}

void PrintSpool(const Fd& spool) {
  lseek(spool.get(), 0, SEEK_SET);
  CopyUntilEnd(spool.get(), STDOUT_FILENO);
}

// Before the suite has its boards, the program goes to the first by itself.
absl::StatusOr<int> EmulateForBuild(const Path& jdbg_home, const SuiteFolder& suite,
                                    const suite::Plan& plan,
                                    const std::vector<std::string>& command) {
  ASSIGN_OR_RETURN(const v1::Checkout checkout,
                   IdentifyCheckout(jdbg_home, Project{.root = plan.project_root()}));
  // The build may run several at once, and each replaces the deploy.
  ASSIGN_OR_RETURN(const Fd lock, LockFile(suite.SlotFile(plan.targets(0), 0), LOCK_EX));
  ASSIGN_OR_RETURN(const auto agent, ConnectForStep(jdbg_home, plan.targets(0)));
  const std::vector<Root> roots =
      ListToolFiles(plan.project_root(), std::filesystem::canonical(command.front()));
  ASSIGN_OR_RETURN(const v1::DeployReport sent,
                   Deploy(*agent, roots,
                          {.name = "." + Path(plan.project_root()).filename().string() + ".tools",
                           .checkout = checkout,
                           .purpose = v1::Manifest::PURPOSE_TESTS,
                           .clears_leftovers = true,
                           .symbols = SymbolStore(jdbg_home),
                           .digest_cache = jdbg_home / "cache/digests",
                           .on_progress = [](uint64_t, uint64_t) {}}));
  const Path program = Path(sent.folder()) / roots.back().destination;
  RunOptions options;
  options.timeout.set_seconds(kEmulatedSeconds);
  ASSIGN_OR_RETURN(const RunResult result,
                   RunProgram(*agent,
                              {.program = program,
                               .arguments = {command.begin() + 1, command.end()},
                               .variables = ToEnvironment(plan.environment()),
                               .folder = program.parent_path()},
                              options));
  return result.code;
}

}  // namespace

absl::StatusOr<int> RunSuiteTest(const Path& jdbg_home, const SuiteFolder& suite, uint32_t number) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  ASSIGN_OR_RETURN(const suite::Plan plan, Load<suite::Plan>(suite.plan()));
  ASSIGN_OR_RETURN(const suite::Test test, Load<suite::Test>(suite.TestFile(number)));
  ASSIGN_OR_RETURN(const Fd spool, OpenSpool(suite));
  // CTest would match its expressions against jdbg's messages too. The outcome has what they say.
  ASSIGN_OR_RETURN(const Fd nowhere, OpenFile("/dev/null", O_WRONLY));
  dup2(nowhere.get(), STDERR_FILENO);

  suite::Outcome outcome;
  v1::TestResult& result = *outcome.mutable_result();
  // It keeps its slot until the outcome is there.
  Step step(jdbg_home, suite, plan, number, test, spool.get());
  const absl::StatusOr<JudgedRun> run = step.Run();
  result = run.ok() ? run->result : NotRun(test.name(), run.status());
  result.set_name(test.name());
  result.mutable_notes()->MergeFrom(ToField(step.notes()));
  if (run.ok()) {
    outcome.set_started(absl::ToUnixMicros(run->start));
    outcome.set_obstacle(step.FindObstacle(result));
    outcome.set_unchecked_reason(run->unchecked_reason);
  }
  uint32_t runs = 1;
  while (IsFile(suite.OutcomeFile(number, runs))) ++runs;
  result.set_runs(runs);
  RETURN_IF_ERROR(Save(outcome, suite.OutcomeFile(number, runs)));
  if (result.verdict() != v1::TestResult::PASSED && result.verdict() != v1::TestResult::FAILED)
    raise(SIGKILL);
  PrintSpool(spool);
  return result.exit_code();
}

absl::StatusOr<int> Emulate(const Path& jdbg_home, const SuiteFolder& suite,
                            const std::vector<std::string>& command) {
  ASSIGN_OR_RETURN(const suite::Plan plan, Load<suite::Plan>(suite.plan()));
  if (!plan.is_deployed()) return EmulateForBuild(jdbg_home, suite, plan, command);
  const AliasPath alias(plan.project_root());
  suite::Test test;
  for (const std::string& word : command) test.add_command(alias.Enter(word));
  test.set_name("discovery");
  test.set_folder(alias.Enter(std::filesystem::current_path()));
  test.set_timeout_seconds(kEmulatedSeconds);
  ASSIGN_OR_RETURN(const Fd spool, OpenSpool(suite));
  ASSIGN_OR_RETURN(const JudgedRun run, Step(jdbg_home, suite, plan, 0, test, spool.get()).Run());
  PrintSpool(spool);
  return run.result.exit_code();
}

}  // namespace jdbg::ci
