#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstdint>
#include <functional>
#include <string>
#include <tuple>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/options.h"
#include "client/frontends/cli/verdict_output.h"
#include "client/frontends/terminal/signal_watcher.h"
#include "client/frontends/terminal/tty.h"
#include "client/lib/job/style.h"
#include "client/lib/reports/github.h"
#include "client/lib/reports/wording.h"
#include "client/ops/test.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::cli {
namespace {

constexpr size_t kOutputLinesShown = 40;

// The verdicts, for people.
class Scoreboard {
 public:
  explicit Scoreboard(int fd) : fd_(fd), paint_(PainterFor(fd)) {}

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

absl::StatusOr<int> TestCommand(const v1::TestRequest& request, const Invocation& call) {
  RETURN_IF_ERROR(CheckVerdictFlags(request.options()));
  const SignalWatcher signals = CancelOnSignal(call.job);
  const Scoreboard scoreboard(call.json ? STDERR_FILENO : STDOUT_FILENO);
  ASSIGN_OR_RETURN(const v1::TestReport report,
                   ops::Test(call.caller(), request,
                             {std::bind_front(&Scoreboard::Show, &scoreboard),
                              std::bind_front(&Scoreboard::ShowTotals, &scoreboard)}));
  return ShowVerdicts(call, report);
}

}  // namespace

void AddTestCommands(CommandLine& line) {
  using enum CommandLine::Takes;
  auto& request = line.NewFlags<v1::TestRequest>();
  CLI::App& test =
      line.Add(line.root(), "test", "Run this project's CTest suite on one board or several",
               kTarget | kJson, std::bind_front(TestCommand, std::cref(request)));
  AllowSeveralTargets(test);
  AddBuildOptions(test, *request.mutable_profile(), *request.mutable_build_on());
  AddProjectOptions(test, *request.mutable_build_options());
  AddEnvironmentOptions(test, *request.mutable_setup(), *request.mutable_environment());
  AddSessionOptions(test, request);
  test.add_option_function<uint32_t>(
          "-j,--jobs", [&request](uint32_t jobs) { request.set_jobs(jobs); },
          "How many tests a board runs at once (default: 1)")
      ->type_name("N")
      ->check(CLI::Range(1, 8).description(""));
  AddCheckOptions(test, request);
  AddVerdictOptions(test, *request.mutable_options(),
                    "For a test that has no TIMEOUT (default: 1500)");
  const auto add_selector = [&](const char* names, std::string* pattern, const char* help) {
    test.add_option(names, *pattern, help)->type_name("REGEX");
  };
  add_selector("-R,--tests-regex", request.mutable_tests_regex(),
               "Only the tests whose names match");
  add_selector("-E,--exclude-regex", request.mutable_exclude_regex(),
               "Skip the tests whose names match");
  add_selector("-L,--label-regex", request.mutable_label_regex(),
               "Only the tests with a label that matches");
  add_selector("--label-exclude", request.mutable_label_exclude(),
               "Skip the tests with a label that matches");
}

}  // namespace jdbg::cli
