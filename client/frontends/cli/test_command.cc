#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/deploying.h"
#include "client/frontends/cli/reporter.h"
#include "client/frontends/terminal/style.h"
#include "client/lib/ci/suite.h"
#include "client/lib/ci/suite_step.h"
#include "client/lib/deploy/program.h"
#include "client/lib/reports/github.h"
#include "client/lib/reports/wording.h"
#include "client/lib/target/launch.h"

namespace jdbg::cli {
namespace {

constexpr size_t kOutputLinesShown = 40;

// The verdicts, for people.
class Scoreboard {
 public:
  explicit Scoreboard(int fd) : fd_(fd), paint_(Painter::For(fd)) {}

  void Show(const v1::TestResult& test, size_t done, size_t total) const {
    const bool has_passed = test.verdict() == v1::TestResult::PASSED;
    const Style style = has_passed                 ? Style::kGreen
                        : reports::IsFailure(test) ? Style::kRed
                                                   : Style::kYellow;
    Print(absl::StrFormat(
        "[%*d/%d] %s %s%s\n", std::to_string(total).size(), done, total,
        paint_(style, absl::StrFormat("%-9s", reports::VerdictName(test.verdict()))), test.name(),
        test.target().empty() ? ""
                              : absl::StrFormat("  (%s, %.1f s)", test.target(), test.seconds())));
    std::string more = has_passed ? "" : test.summary() + "\n";
    if (reports::IsFailure(test) || test.verdict() == v1::TestResult::NOT_RUN) {
      for (const std::string& line :
           SplitLines(reports::LastLines(test.output(), kOutputLinesShown)))
        absl::StrAppend(&more, "| ", line, "\n");
    }
    std::string indented;
    for (const std::string& line : SplitLines(more + reports::Details(test)))
      absl::StrAppend(&indented, line.empty() ? "" : "    ", line, "\n");
    if (!indented.empty())
      Print(reports::IsInGithubActions() ? reports::WithCommandsStopped(indented) : indented);
  }

  void ShowTotals(const v1::TestReport& report, const Path& results) const {
    std::string text =
        absl::StrCat("\n", Count(report.tests_size(), "test"), ": ", reports::Tally(report), "\n");
    for (const v1::TestResult& test : report.tests()) {
      if (!reports::IsFailure(test)) continue;
      const v1::SourceLocation& place = test.location();
      absl::StrAppend(
          &text, "  ", test.name(), ": ", reports::VerdictName(test.verdict()),
          test.has_location()
              ? absl::StrCat(" at ", reports::PathInCheckout(place.file()), ":", place.line())
              : "",
          "\n");
    }
    for (const v1::TestReport::LostBoard& board : report.lost_boards()) {
      absl::StrAppend(&text, "  '", board.target(), "' dropped out\n");
    }
    Print(absl::StrCat(text, "The reports are in ", reports::PathInCheckout(results), "\n"));
  }

 private:
  void Print(const std::string& text) const { std::ignore = WriteAll(fd_, text); }

  const int fd_;
  const Painter paint_;
};

absl::StatusOr<Project> ProjectToTest(const Context& context) {
  if (!context.project || !context.project->has_cmake() ||
      !context.project->build.command.empty()) {
    return absl::NotFoundError(
        "there is no CMake project here that jdbg builds\nGo to its folder. Run other tests with "
        "`jdbg run PROGRAM --junit FILE`.");
  }
  ASSIGN_OR_RETURN(const std::optional<Project> project, ProjectToBuild(context));
  if (!project || project->build.is_on_board) {
    return absl::InvalidArgumentError("`jdbg test` builds on the host only\nGive --build-on host.");
  }
  return *project;
}

absl::Status TestAndReport(const Context& context, const Project& project, Reporter& reporter) {
  v1::TestReport& report = reporter.report();
  const Path& results = reporter.results().path();
  const Arguments& arguments = context.arguments;
  const Scoreboard scoreboard(arguments.json ? STDERR_FILENO : STDOUT_FILENO);
  ASSIGN_OR_RETURN(DeployOptions deploy, context.deploy());
  ci::SuiteOptions options{.project = project,
                           .settings = context.launch.board,
                           .deploy = std::move(deploy),
                           .selection = arguments.selection,
                           .timeout_seconds = arguments.timeout_seconds,
                           .repeat = arguments.repeat,
                           .fetch = arguments.fetch,
                           .on_result = std::bind_front(&Scoreboard::Show, &scoreboard)};
  const std::string listed = context.ChosenTarget();
  std::vector<std::string> names;
  for (const absl::string_view name :
       absl::StrSplit(listed, absl::ByAnyChar(", \n"), absl::SkipEmpty())) {
    if (std::ranges::count(names, name) > 0) continue;
    ASSIGN_OR_RETURN(Transport board, context.Reach(names.emplace_back(name)));
    options.boards.push_back(std::move(board));
  }
  if (names.empty()) return context.Reach(listed).status();

  suite::Plan& plan = options.plan;
  plan.set_jobs(arguments.jobs);
  *plan.mutable_environment() = ToField(context.launch.variables);
  for (const std::string& script : context.launch.setup)
    plan.add_setup_scripts(AsBoardPath(script).value_or(script));
  plan.set_grace_seconds(arguments.grace_seconds.value_or(kUnattendedGraceSeconds));
  plan.set_dump(arguments.dump);
  plan.set_sanitizer(arguments.sanitizer);
  plan.set_results_folder(results);
  for (const Path& root : context.source_roots)
    plan.add_source_roots(std::filesystem::absolute(root));
  const absl::Status status = ci::RunSuite(options, report);
  if (!report.tests().empty()) scoreboard.ShowTotals(report, results);
  return status;
}

}  // namespace

absl::StatusOr<int> TestCommand(const Context& context) {
  // Each run of the suite starts in another folder.
  setenv("JDBG_HOME", context.home.c_str(), 1);
  ASSIGN_OR_RETURN(const Project project, ProjectToTest(context));
  ASSIGN_OR_RETURN(const Fd lock, ci::SuiteFolder::Of(project.root).Begin());
  ASSIGN_OR_RETURN(Reporter reporter, Reporter::Begin(context, project.name()));
  return reporter.Finish(TestAndReport(context, project, reporter));
}

absl::StatusOr<int> SuiteStepCommand(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Path home, JdbgHome());
  const ci::SuiteFolder suite(arguments.suite);
  if (arguments.suite_test != 0) return ci::RunSuiteTest(home, suite, arguments.suite_test);
  std::vector<std::string> command = arguments.program_arguments;
  command.insert(command.begin(), arguments.program);
  return ci::Emulate(home, suite, command);
}

}  // namespace jdbg::cli
