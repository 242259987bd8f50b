// `jdbg test` on targets that are this machine. tests/board has it on another.

#include <csignal>
#include <set>

#include "absl/strings/str_cat.h"
#include "tests/support/serviced_board.h"
#include "tests/support/test_reports.h"

namespace jdbg::test {
namespace {

class Suite : public ServicedBoard {
 protected:
  // `script(NAME LINE)` adds a test that is a line of sh.
  void WriteSuite(const std::string& tests) {
    folder_ = Write("my süite/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
project(suite NONE)
enable_testing()
function(script name line)
  file(WRITE "${CMAKE_BINARY_DIR}/${name}.sh" "${line}")
  add_test(NAME ${name} COMMAND sh "${CMAKE_BINARY_DIR}/${name}.sh")
  set_tests_properties(${name} PROPERTIES LABELS script ${ARGN})
endfunction()
)" + tests)
                  .parent_path();
  }

  // Its tests see its name in $BOARD. It is out of reach while the file NAME.down exists.
  void AddBoard(const std::string& name) {
    const Path via =
        WriteScript(name + ".sh", absl::StrCat("test ! -e ", At(name + ".down").string(),
                                               " && BOARD=", name, " exec \"$@\""));
    ASSERT_THAT(Jdbg({"target", "add", name, "--via", via, "--no-root", "--agent-home", At(name)}),
                ExitsWith(0));
  }

  v1::TestReport Report() const {
    return ParseReport(ReadFile(folder_ / "jdbg-results/report.json").value_or(""));
  }
  Path junit() const { return folder_ / "jdbg-results/junit.xml"; }

  // For a test's script: kills the `serve` that runs it.
  static constexpr const char* kKillAgent = "kill -9 $(ps -o ppid= -p $PPID); sleep 600";
};

TEST_F(Suite, AnUnchangedGoogleTestProjectGetsFourRightVerdicts) {
  UseProject("tests/geometry");
  environment_["GITHUB_ACTIONS"] = "true";
  const Result result = Jdbg({"test"});
  EXPECT_THAT(result,
              ExitsWith(1, HasSubstr("4 tests: 1 passed, 1 failed, 1 crashed, 1 timed out\n")));
  ExpectGeometryVerdicts(junit());
  EXPECT_THAT(
      result.err,
      HasSubstr("\n::error file=polygon.cc,line=12,title=Polygon.Crashes::crashed: SIGSEGV"));
  EXPECT_THAT(result.out,
              ContainsRegex("::stop-commands::[0-9a-f]+\n[^:]*exited with code 1\n.*Which is: 12"));
  EXPECT_THAT(result.out + result.err, Not(HasSubstr("\033")));
  EXPECT_THAT(Shell("cat jdbg-results/failures/*Crashes.html"),
              Prints(HasSubstr("<span class=\"guilty\"><b>12</b>  return sides[0];")));
  EXPECT_THAT(Shell("jdbg explain jdbg-results/failures/*Crashes.jdbg"),
              Prints(ContainsRegex("> +12 . +return sides")));

  // Nothing of the last run stays to mislead, and what is the user's is left alone.
  Write("geometry/jdbg-results/failures/notes.txt", "mine");
  const Result again = Jdbg({"test", "-R", "Passes", "--json"});
  EXPECT_EQ(again.code, 0) << again;
  EXPECT_THAT(Verdicts(ParseReport(again.out)), ElementsAre("Polygon.Passes PASSED"));
  EXPECT_THAT(Shell("ls jdbg-results/failures"), Prints("notes.txt\n"));
}

TEST_F(Suite, CTestsPropertiesHoldButNeverHideAFault) {
  const std::string dump =
      absl::StrCat("cp ", (folder_ / UnpackDump("one_thread_write.debug")).string(),
                   R"( "${CUDA_COREDUMP_FILE%.%p}.$$"; )");
  WriteSuite(absl::StrCat(R"cmake(
script(expected "exit 3" WILL_FAIL ON)
script(unexpected "true" WILL_FAIL ON)
script(matches "echo '[a;b]'; exit 1" PASS_REGULAR_EXPRESSION "\\[a.b")
script(lacks "echo no" PASS_REGULAR_EXPRESSION yes)
script(complains "echo bad >&2" FAIL_REGULAR_EXPRESSION bad)
script(own_code "exit 125")
script(skips "exit 77" SKIP_RETURN_CODE 77)
script(off "false" DISABLED ON)
script(sees [[test "$A $B $C" = "x y 1:2 flag"]] ENVIRONMENT "A=x y" ENVIRONMENT_MODIFICATION B=path_list_append:2)
script(setup "false" FIXTURES_SETUP broken)
script(needy "true" FIXTURES_REQUIRED broken)
add_test([[odd "name" $x]] test "a 'b' $c" = "a 'b' $c")
add_test(NAME absent COMMAND no-such-program)
script(faults [[)cmake",
                          dump, R"cmake(exit 1]] WILL_FAIL ON)
script(faults_quietly [[)cmake",
                          dump, R"cmake(echo ok]] PASS_REGULAR_EXPRESSION ok)
script(crashes "echo ok; kill -SEGV $$" PASS_REGULAR_EXPRESSION ok)
)cmake"));
  EXPECT_THAT(Jdbg({"test", "--env", "B=1", "--env", "C=flag", "-j", "2"}), ExitsWith(123));
  EXPECT_THAT(
      Verdicts(Report()),
      ::testing::ElementsAreArray(
          {"expected PASSED", "unexpected FAILED", "matches PASSED", "lacks FAILED",
           "complains FAILED", "own_code FAILED", "skips SKIPPED", "off SKIPPED", "sees PASSED",
           "setup FAILED", "needy NOT_RUN", "odd \"name\" $x PASSED", "absent NOT_RUN",
           "faults GPU_FAULT", "faults_quietly GPU_FAULT", "crashes CRASHED"}));
  EXPECT_EQ(Xpath(junit(), "concat(count(//failure), ' ', count(//error), ' ', count(//skipped))"),
            "8 2 2");
}

TEST_F(Suite, EachVerdictIsTheOneThatPlainCTestGives) {
  const Path tool = WriteScript("venv/false", "exit 0");
  WriteSuite(absl::StrCat(R"cmake(set(DART_TESTING_TIMEOUT 3 CACHE STRING "")
include(CTest)
script(order "echo A; echo B >&2; echo C; echo D >&2" PASS_REGULAR_EXPRESSION A.B.C.D)
script(late "(sleep 0.3; echo bad) & echo ok" FAIL_REGULAR_EXPRESSION bad)
script(unset "! env | grep ^HOME=" ENVIRONMENT_MODIFICATION HOME=unset:)
script(has "true" REQUIRED_FILES has.sh)
script(lacks "true" DEPENDS has REQUIRED_FILES nothing)
script(slow "exec sleep 60")
script(writes "touch Testing/Temporary/mine")
add_test(NAME own_tool COMMAND )cmake",
                          tool.string(), ")"));
  EXPECT_THAT(Jdbg({"test", "-j", "2"}), ExitsWith(1));
  EXPECT_THAT(Verdicts(Report()),
              ElementsAre("order PASSED", "late FAILED", "unset PASSED", "has PASSED",
                          "lacks NOT_RUN", "slow TIMED_OUT", "writes PASSED", "own_tool PASSED"));
}

TEST_F(Suite, AProcessThatATestLeavesIsEndedAndNoted) {
  WriteSuite("script(daemon [[sleep 600 >/dev/null 2>&1 & echo $! >../../../pid]])");
  EXPECT_THAT(Jdbg({"test"}), Prints(HasSubstr("left running were ended with it")));
  EXPECT_FALSE(IsAlive(std::stoi(ReadFile(folder_ / "pid").value())));
}

TEST_F(Suite, ThreeBoardsFinishWhenOneIsKilledMidway) {
  for (const char* name : {"a", "b", "c"}) AddBoard(name);
  // No test ends before each board has one.
  const std::string meet =
      "cd " + At("").string() +
      "; touch on.$BOARD; until [ -e on.a -a -e on.b -a -e on.c ]; do sleep 0.05; done; ";
  WriteSuite(absl::StrCat("foreach(i RANGE 1 9)\nscript(t${i} [==[", meet,
                          "if [ $BOARD = b ]; then touch ", At("b.down").string(), "; ", kKillAgent,
                          "; fi]==])\nendforeach()"));
  const Result result = Jdbg({"test", "-t", "a,b", "-t", "c", "--grace", "1"});
  EXPECT_THAT(result, Prints(HasSubstr("9 tests: 9 passed\n  'b' dropped out")));
  const v1::TestReport report = Report();
  std::set<std::string> boards;
  Words notes;
  for (const v1::TestResult& test : report.tests()) {
    boards.insert(test.target());
    notes.insert(notes.end(), test.notes().begin(), test.notes().end());
  }
  EXPECT_THAT(boards, ElementsAre("a", "c"));
  EXPECT_THAT(notes, ElementsAre("It was queued again, after the loss of 'b'."));
  ASSERT_EQ(report.lost_boards_size(), 1);
  EXPECT_THAT(Xpath(junit(), "//testsuite/system-err"), HasSubstr("'b' dropped out: "));

  // One that is down from the start is left out too.
  EXPECT_THAT(Jdbg({"test", "-t", "b,a", "-R", "t1"}),
              Prints(HasSubstr("1 passed\n  'b' dropped out")));
}

TEST_F(Suite, AFixtureStaysWithItsTestsAndIsMadeAgainOnTheNextBoard) {
  for (const char* name : {"a", "b"}) AddBoard(name);
  WriteSuite(absl::StrCat(R"(
script(make "echo $BOARD >>made" FIXTURES_SETUP data)
script(use1 [[grep $BOARD made && if mkdir once; then )",
                          kKillAgent, R"(; fi]] FIXTURES_REQUIRED data)
script(use2 "grep $BOARD made" FIXTURES_REQUIRED data)
script(clean "grep $BOARD made" FIXTURES_CLEANUP data))"));
  EXPECT_THAT(Jdbg({"test", "-t", "a,b", "--fetch", "made"}),
              Prints(HasSubstr("4 passed\n  'a' dropped out")));
  EXPECT_THAT(Shell("cat jdbg-results/files/b/made"), Prints("a\nb\n"));
}

TEST_F(Suite, ABrokenBoardIsNeverAFailedTest) {
  AddBoard("a");
  WriteSuite(absl::StrCat("script(first true)\nscript(killer [[", kKillAgent,
                          "]] WILL_FAIL ON)\nscript(last true)"));
  EXPECT_THAT(Jdbg({"test"}), ExitsWith(125));
  EXPECT_THAT(Verdicts(Report()), ElementsAre("first PASSED", "killer NOT_RUN", "last NOT_RUN"));
  EXPECT_EQ(Xpath(junit(), "concat(//testsuite/@failures, ' ', //testsuite/@errors)"), "0 2");

  Write("a.down", "");
  EXPECT_THAT(Jdbg({"test"}), FailsWith({"'a'"}));
  EXPECT_THAT(Verdicts(Report()), ElementsAre("my süite NOT_RUN"));
}

TEST_F(Suite, ABoardThatOthersHoldIsNotWaitedFor) {
  for (const char* name : {"a", "b"}) AddBoard(name);
  WriteSuite("script(one true)\nscript(two true)");
  ASSERT_THAT(Shell("JDBG_HOLDER=other jdbg board hold -t a"), ExitsWith(0));
  EXPECT_THAT(Jdbg({"test", "-t", "a,b"}),
              Prints(AllOf(HasSubstr("2 passed\nThe"), Not(HasSubstr("(a, ")))));
  EXPECT_THAT(Jdbg({"test", "-t", "a", "--wait", "0"}), FailsWith({"held by other"}));
}

TEST_F(Suite, ACancelledJobGivesTheBoardBack) {
  Boot("Orin");
  WriteSuite(
      "script(quick true)\nscript(endless [[echo stuck; echo $$ >../../../pid; exec sleep "
      "600]])\nscript(later "
      "true)");
  for (const int signal : {SIGTERM, SIGINT, SIGKILL}) {
    Command command = JdbgCommand({"test", "--clocks", "pin", "--grace", "1"});
    command.fds = {kNullFd, kNullFd, kNullFd};
    Subprocess job = Subprocess::Start(command).value();
    ASSERT_TRUE(Eventually([&] { return ReadFile(folder_ / "pid").value_or("").ends_with("\n"); }));
    const pid_t program = std::stoi(ReadFile(folder_ / "pid").value());
    EXPECT_NE(board_.State(), before_);
    job.Signal(signal);
    EXPECT_EQ(job.Wait().ShellCode(), 128 + signal);
    EXPECT_TRUE(Eventually([&] { return !IsAlive(program) && board_.State() == before_; }));
    ASSERT_THAT(Shell("rm -r pid .jdbg/build"), ExitsWith(0));
    if (signal == SIGKILL) {
      EXPECT_THAT(Verdicts(Report()), ElementsAre("my süite NOT_RUN"));
    } else {
      EXPECT_EQ(Report().tests(1).output(), "stuck\n");
      EXPECT_THAT(Verdicts(Report()),
                  ElementsAre("quick PASSED", "endless NOT_RUN", "later NOT_RUN"));
    }
  }
  // This also removes the link that the killed one left in /tmp.
  EXPECT_THAT(Jdbg({"test", "-R", "quick"}), ExitsWith(0));
}

TEST_F(Suite, AJobCancelledInItsBuildLeavesNoLinkInTmp) {
  WriteSuite("file(WRITE where ${CMAKE_SOURCE_DIR})\nexecute_process(COMMAND sleep 600)");
  Command command = JdbgCommand({"test"});
  command.isolation = Isolation::kProcessGroup;
  Subprocess job = Subprocess::Start(command).value();
  const auto second_path = [&] { return ReadFile(folder_ / "where").value_or(""); };
  ASSERT_TRUE(Eventually([&] { return IsFolder(second_path()); }));
  job.Signal(SIGTERM);
  EXPECT_EQ(job.Wait().ShellCode(), 128 + SIGTERM);
  EXPECT_FALSE(IsFolder(second_path()));
}

TEST_F(Suite, RepeatStopsEachTestAtItsFirstFailure) {
  WriteSuite(
      "script(steady \"echo >>steady\")\nscript(flaky [==[echo >>flaky; [ $(wc -l <flaky) != 2 "
      "]]==])");
  EXPECT_THAT(Jdbg({"test", "--repeat", "4"}), ExitsWith(1));
  const v1::TestReport report = Report();
  ASSERT_THAT(Verdicts(report), ElementsAre("steady PASSED", "flaky FAILED"));
  EXPECT_EQ(report.tests(0).runs(), 4);
  EXPECT_EQ(report.tests(1).runs(), 2);
}

TEST_F(Suite, TheBuildCanRunItsOwnProgramsOnTheBoard) {
  AddBoard("a");
  WriteSuite(R"cmake(enable_language(C)
include(GoogleTest)
file(WRITE ${CMAKE_BINARY_DIR}/name.c "#include <stdlib.h>\nconst char* Name(void) { return getenv(\"BOARD\"); }")
file(WRITE ${CMAKE_BINARY_DIR}/main.c [[#include <stdio.h>
const char* Name(void);
int main(void) { printf("Board.\n  %s\n", Name()); }]])
add_library(name SHARED ${CMAKE_BINARY_DIR}/name.c)
add_executable(lister ${CMAKE_BINARY_DIR}/main.c)
target_link_libraries(lister name)
gtest_discover_tests(lister DISCOVERY_MODE POST_BUILD DISCOVERY_TIMEOUT 60))cmake");
  EXPECT_THAT(Jdbg({"test"}), ExitsWith(0));
  EXPECT_THAT(Verdicts(Report()), ElementsAre("Board.a PASSED"));
}

TEST_F(Suite, SaysWhyThereIsNothingToRun) {
  EXPECT_THAT(Jdbg({"test"}), FailsWith({"no CMake project"}));
  WriteSuite("");
  EXPECT_THAT(Jdbg({"test"}), FailsWith({"has no tests", "enable_testing"}));
  EXPECT_THAT(Jdbg({"test", "-R", "x"}), FailsWith({"no test matches"}));
  EXPECT_THAT(Jdbg({"test", "-t", "local,nowhere"}), FailsWith({"no target 'nowhere'"}));
  Write("theirs/report.json", "[1]");
  EXPECT_THAT(Jdbg({"test", "--results", At("theirs")}), FailsWith({"was not created by jdbg"}));
  EXPECT_EQ(Read("theirs/report.json"), "[1]");
}

}  // namespace
}  // namespace jdbg::test
