#include "client/lib/ci/ctest_run.h"

#include <re2/re2.h>

#include <csignal>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/lib/build/toolchain.h"
#include "client/lib/ci/test_needs.h"
#include "client/lib/run/verdict.h"

namespace jdbg::ci {
namespace {

using Result = v1::TestResult;

// Tests go by their numbers here, since names need not be unique.
std::string CtestScript(const std::vector<ListedTest>& tests, const SuiteFolder& suite) {
  const std::string run = absl::StrCat(CmakeQuote(std::filesystem::read_symlink("/proc/self/exe")),
                                       " run --suite ", CmakeQuote(suite.path()));
  const auto as_element = [](std::string* list, const std::string& text) {
    *list += absl::StrReplaceAll(text, {{";", "\\;"}});
  };
  std::string script;
  size_t number = 0;
  for (const ListedTest& listed : tests) {
    ++number;
    absl::StrAppend(&script, "add_test(", number, " ", run, " --test ", number,
                    ")\nset_tests_properties(", number, " PROPERTIES");
    for (const auto& [name, values] : listed.properties) {
      absl::StrAppend(&script, " ", name, " ", CmakeQuote(absl::StrJoin(values, ";", as_element)));
    }
    script += ")\n";
  }
  return script;
}

// The test's properties have a say in whether an exit code is a pass. They have none in a fault.
void ApplyCtestVerdict(const std::string& words, const ListedTest& listed, Result& result) {
  if (result.verdict() != Result::PASSED && result.verdict() != Result::FAILED) return;
  if (words.starts_with("Passed")) return result.set_verdict(Result::PASSED);
  if (words.starts_with("Skipped")) {
    result.set_summary("it skipped itself");
    return result.set_verdict(Result::SKIPPED);
  }
  result.set_verdict(Result::FAILED);
  if (absl::StrContains(words, "Required regular")) {
    result.set_summary("its output does not match PASS_REGULAR_EXPRESSION");
  } else if (absl::StrContains(words, "Error regular")) {
    result.set_summary("its output matches FAIL_REGULAR_EXPRESSION");
  } else if (listed.properties.contains("WILL_FAIL")) {
    result.set_summary(result.summary() + ", and has WILL_FAIL");
  }
}

// A test that lacked something has shown nothing, even if it was expected to fail.
void ApplyObstacle(const std::string& obstacle, Result& result) {
  if (obstacle.empty() || result.verdict() == Result::SKIPPED) return;
  result.add_notes(obstacle);
  if (result.verdict() != Result::PASSED && !CouldNotStartCommand(result)) return;
  result.set_verdict(Result::NOT_RUN);
  result.set_summary("it lacks a file or tool on the board");
}

suite::Outcome ReadOutcome(const std::string& words, const ListedTest& listed, const Path& file) {
  suite::Outcome outcome = Load<suite::Outcome>(file).value_or(suite::Outcome());
  Result& result = *outcome.mutable_result();
  if (!result.name().empty()) {
    ApplyCtestVerdict(words, listed, result);
    ApplyObstacle(outcome.obstacle(), result);
  } else if (absl::StrContains(words, "(Disabled)")) {
    result.set_name(listed.test.name());
    result.set_verdict(Result::SKIPPED);
    result.set_summary("it is disabled");
  } else {
    result = NotRun(listed.test.name(),
                    absl::AbortedError(words.starts_with("Not Run")
                                           ? "its fixture failed"
                                           : "its `jdbg run` gave no verdict: " + words));
  }
  return outcome;
}

}  // namespace

absl::Status RunCtest(const std::vector<ListedTest>& tests, const SuiteFolder& suite,
                      const CtestOptions& options,
                      const std::function<void(uint32_t, const suite::Outcome&)>& on_result) {
  for (size_t i = 0; i < tests.size(); ++i)
    RETURN_IF_ERROR(Save(tests[i].test, suite.TestFile(i + 1)));
  RETURN_IF_ERROR(ReplaceFile(suite.path() / "CTestTestfile.cmake", CtestScript(tests, suite)));
  ASSIGN_OR_RETURN(Pipe output, MakePipe());
  Command command{.arguments = {"ctest", absl::StrCat("-j", options.parallel)},
                  .environment = CurrentEnvironment(),
                  .folder = suite.path(),
                  .fds = {kNullFd, output.write.get(), kNullFd},
                  .isolation = Isolation::kProcessGroup,
                  .dies_with_parent = true};
  if (options.repeat > 1)
    command.arguments.insert(command.arguments.end(),
                             {"--repeat", absl::StrCat("until-fail:", options.repeat)});
  // These would change what it prints.
  std::erase_if(*command.environment, [](const auto& variable) {
    return variable.first.starts_with("CTEST_") || variable.first == "CLICOLOR_FORCE";
  });
  ASSIGN_OR_RETURN(Subprocess ctest, Subprocess::Start(command));
  output.write.Close();

  static const LazyRE2 kResultLine = {R"(Test +#(\d+): \d+ \.*[ *]*(.*?)(?: +[\d.]+ sec)?$)",
                                      RE2::Latin1};
  std::string pending;
  std::map<uint32_t, uint32_t> runs;
  while (WaitReadable({options.cancel_fd, output.read.get()}) != options.cancel_fd) {
    ASSIGN_OR_RETURN(const std::string more, ReadSome(output.read.get()));
    if (more.empty()) return absl::OkStatus();
    pending += more;
    for (size_t end = 0; (end = pending.find('\n')) != std::string::npos;
         pending.erase(0, end + 1)) {
      uint32_t number = 0;
      std::string words;
      if (!RE2::PartialMatch(pending.substr(0, end), *kResultLine, &number, &words) || number < 1 ||
          number > tests.size())
        continue;
      on_result(number,
                ReadOutcome(words, tests[number - 1], suite.OutcomeFile(number, ++runs[number])));
    }
  }
  ctest.Signal(SIGTERM);
  ctest.Wait();
  // Those that were running have the output that shows why the job took too long.
  suite.AwaitSlots();
  for (uint32_t number = 1; number <= tests.size(); ++number) {
    const auto outcome = Load<suite::Outcome>(suite.OutcomeFile(number, runs[number] + 1));
    if (outcome.ok() && outcome->result().verdict() == Result::NOT_RUN) on_result(number, *outcome);
  }
  return absl::OkStatus();
}

}  // namespace jdbg::ci
