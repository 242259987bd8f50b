#include "client/lib/ci/suite_step.h"

#include <fcntl.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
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

absl::StatusOr<std::unique_ptr<AgentClient>> ConnectForStep(const suite::Plan& plan,
                                                            const std::string& name,
                                                            const Job& job) {
  ASSIGN_OR_RETURN(v1::Target target, TargetStore(plan.jdbg_home()).Load(name));
  Transport transport(std::move(target), plan.jdbg_home(), job);
  transport.UseSpareLinks(true);
  return AgentClient::Connect(transport);
}

// Keeps a program's output in a file, since CTest must see that of the last attempt alone.
class OutputSpool : public ProgramIo {
 public:
  // `destination` gets the program's errors at once. A test has none apart from its output.
  OutputSpool(Fd file, ProgramIo& destination)
      : file_(std::move(file)), destination_(destination) {}

  int Write(v1::Stream stream, absl::string_view data) override {
    if (stream == v1::STREAM_PROGRAM_ERRORS) return destination_.Write(stream, data);
    return WriteAll(file_.get(), data) ? 0 : errno;
  }

  absl::Status Rewind() override {
    const bool is_empty = ftruncate(file_.get(), 0) == 0 && lseek(file_.get(), 0, SEEK_SET) == 0;
    return is_empty ? absl::OkStatus() : ErrnoError("keep the output");
  }

  void PassOn() {
    lseek(file_.get(), 0, SEEK_SET);
    for (std::string data; !(data = ReadSome(file_.get()).value_or("")).empty();)
      destination_.Write(v1::STREAM_PROGRAM_OUTPUT, data);
  }

 private:
  const Fd file_;
  ProgramIo& destination_;
};

// One test, or one program of the discovery, on its way through the boards.
class Step {
 public:
  // `number` is zero for a program of the discovery.
  Step(const SuiteFolder& suite, const suite::Plan& plan, uint32_t number, suite::Test test,
       const Job& job, OutputSpool& output)
      : suite_(suite),
        plan_(plan),
        number_(number),
        test_(std::move(test)),
        job_(job),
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
      const absl::Status held = has_passed || job_.is_cancelled() ? absl::OkStatus() : CheckHold();
      if (held.ok() && !absl::IsUnavailable(run.status())) return run;
      const absl::Status cause = run.ok() ? held : run.status();
      if (!held.ok()) suite_.MarkLost(target_, cause.message());
      notes_.push_back(absl::StrCat("It was queued again, after ",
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
    } while (!WaitReadable({job_.cancel_fd()}, absl::Milliseconds(20)));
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
    ASSIGN_OR_RETURN(agent_, ConnectForStep(plan_, target_, job_));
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
    RETURN_IF_ERROR(output_.Rewind());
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
    absl::StatusOr<JudgedRun> run = JudgeTest(*agent_, number, test, launch);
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
    ASSIGN_OR_RETURN(const auto host, ConnectForStep(plan_, kLocalTarget, job_));
    RETURN_IF_ERROR(AddTestEnvironment(test, host->login_environment(), launch));
    ASSIGN_OR_RETURN(JudgedRun run, JudgeTest(*host, number, test, launch));
    run.result.add_notes("It ran on the host, because its command is a compiler or a build tool.");
    return run;
  }

  absl::StatusOr<JudgedRun> JudgeTest(AgentClient& agent, uint32_t number, const suite::Test& test,
                                      const Launch& launch) {
    RunOptions options;
    options.timeout.set_seconds(test.timeout_seconds());
    options.timeout.set_seconds_after_match(test.seconds_after_match());
    *options.timeout.mutable_patterns() = test.timeout_patterns();
    if (number != 0 && !test.runs_on_host() && plan_.has_catch_faults())
      options.catch_faults = plan_.catch_faults();
    return RunAndJudge(agent, launch, options,
                       {.sources = faults::SourceFinder(
                            SourceMap({plan_.source_roots().begin(), plan_.source_roots().end()})),
                        .symbols = SymbolStore(plan_.jdbg_home()),
                        .bundle = reports::ResultsFolder(plan_.results_folder())
                                      .FailureFile(number, test.name(), ".jdbg"),
                        .other_words = ToVector(plan_.secret_words())},
                       output_);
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
      ASSIGN_OR_RETURN(agent_, ConnectForStep(plan_, target_, job_));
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

  const SuiteFolder& suite_;
  const suite::Plan& plan_;
  const uint32_t number_;
  const suite::Test test_;
  const Job& job_;
  OutputSpool& output_;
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

// Before the suite has its boards, the program goes to the first by itself.
absl::StatusOr<int> EmulateForBuild(const SuiteFolder& suite, const suite::Plan& plan,
                                    const std::vector<std::string>& command, const Job& job,
                                    ProgramIo& io) {
  const Path jdbg_home = plan.jdbg_home();
  ASSIGN_OR_RETURN(
      const v1::Checkout checkout,
      IdentifyCheckout(jdbg_home, Project{.root = plan.project_root()}, plan.project_root()));
  // The build may run several at once, and each replaces the deploy.
  ASSIGN_OR_RETURN(const Fd lock, LockFile(suite.SlotFile(plan.targets(0), 0), LOCK_EX));
  ASSIGN_OR_RETURN(const auto agent, ConnectForStep(plan, plan.targets(0), job));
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
                           .job = job,
                           .shows_progress = false}));
  const Path program = Path(sent.folder()) / roots.back().destination;
  RunOptions options;
  options.timeout.set_seconds(kEmulatedSeconds);
  ASSIGN_OR_RETURN(const RunResult result,
                   RunProgram(*agent,
                              {.program = program,
                               .arguments = {command.begin() + 1, command.end()},
                               .variables = ToEnvironment(plan.environment()),
                               .folder = program.parent_path()},
                              options, io));
  return result.code;
}

}  // namespace

absl::StatusOr<v1::TestResult> RunSuiteTest(const SuiteFolder& suite, uint32_t number,
                                            const Job& job, ProgramIo& io) {
  ASSIGN_OR_RETURN(const suite::Plan plan, Load<suite::Plan>(suite.plan()));
  ASSIGN_OR_RETURN(const suite::Test test, Load<suite::Test>(suite.TestFile(number)));
  ASSIGN_OR_RETURN(Fd file, OpenSpool(suite));
  OutputSpool spool(std::move(file), io);

  suite::Outcome outcome;
  v1::TestResult& result = *outcome.mutable_result();
  // It keeps its slot until the outcome is there.
  Step step(suite, plan, number, test, job, spool);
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
  if (result.verdict() == v1::TestResult::PASSED || result.verdict() == v1::TestResult::FAILED)
    spool.PassOn();
  return result;
}

absl::StatusOr<int> Emulate(const SuiteFolder& suite, const std::vector<std::string>& command,
                            const Job& job, ProgramIo& io) {
  ASSIGN_OR_RETURN(const suite::Plan plan, Load<suite::Plan>(suite.plan()));
  if (!plan.is_deployed()) {
    absl::StatusOr<int> code = EmulateForBuild(suite, plan, command, job, io);
    if (!code.ok())
      ReplaceFile(suite.emulator() += ".failed", code.status().message()).IgnoreError();
    return code;
  }
  const AliasPath alias(plan.project_root());
  suite::Test test;
  for (const std::string& word : command) test.add_command(alias.Enter(word));
  test.set_name("discovery");
  test.set_folder(alias.Enter(std::filesystem::current_path()));
  test.set_timeout_seconds(kEmulatedSeconds);
  ASSIGN_OR_RETURN(Fd file, OpenSpool(suite));
  OutputSpool spool(std::move(file), io);
  ASSIGN_OR_RETURN(const JudgedRun run, Step(suite, plan, 0, test, job, spool).Run());
  spool.PassOn();
  return run.result.exit_code();
}

}  // namespace jdbg::ci
