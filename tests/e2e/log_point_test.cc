// A log point prints, and changes nothing else that the debugger does.

#include "absl/strings/str_cat.h"
#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

class LogPoints : public Workspace, public ::testing::WithParamInterface<NamedDebugger> {
 protected:
  static std::string Line(const char* mark) {
    return absl::StrCat("subject.cc:", SubjectLine(mark));
  }

  // Begins with a log point at the end of Square, and stopped at the first call of that.
  Result Debug(Words commands) const {
    commands.insert(commands.begin(), {"logpoint " + Line("square returns") + R"( "got {result}")",
                                       "tbreak " + Line("sum"), "run"});
    return Batch({Subject(), "--debugger", GetParam().path}, commands);
  }
};

TEST_P(LogPoints, HideNoStopAtTheirAddress) {
  EXPECT_THAT(Debug({"tbreak " + Line("square returns"), "continue", "print value"}),
              Prints(ContainsRegex("got 1\n.*\\$1 = 1\n")));
  EXPECT_THAT(Debug({"tbreak Square", "continue", "watch -l result", "continue", "print value"}),
              Prints(ContainsRegex("got 1\n.*\\$1 = 1\n")));
}

TEST_P(LogPoints, DoNotStopForABreakpointThatIgnoresOrGoesOn) {
  EXPECT_THAT(Debug({"break Square", "ignore 3 9", "continue"}), Prints(HasSubstr("hello 14")));
  // The debugger tells of the stop before it runs the commands, which only some runs show.
  for (int run = 0; run < 10; ++run) {
    EXPECT_THAT(Debug({"break Square", "commands\ncontinue\nend", "continue"}),
                Prints(ContainsRegex("got 1\n.*got 4\n.*got 9\n.*hello 14")));
  }
}

TEST_P(LogPoints, LetEachKindOfStepFinish) {
  EXPECT_THAT(Debug({"next 4", "print i"}), Prints(ContainsRegex("got 1\n.*got 4\n.*\\$1 = 3\n")));
  EXPECT_THAT(Debug({"finish"}), Prints(ContainsRegex("got 9\n.*Value returned is \\$1 = 14")));
  for (const char* command : {"until ", "advance "}) {
    EXPECT_THAT(Debug({absl::StrCat(command, SubjectLine("sum") + 2), "print total"}),
                Prints(ContainsRegex("got 9\n.*\\$1 = 14\n$")));
  }
  EXPECT_THAT(Debug({"advance " + Line("square returns"), "print value"}),
              Prints(ContainsRegex("got 1\n.*\\$1 = 1\n$")));
  // gdb 8 shows a display twice after each `next`.
  EXPECT_THAT(Debug({"display total", "next"}),
              Prints(ContainsRegex(
                  "1: total = 0\ngot 1\n(1: total = 1\n)?[0-9]+\t +for [^\n]*\n1: total = 1\n$")));
}

TEST_P(LogPoints, AreSilentInACallOfTheUsers) {
  EXPECT_THAT(
      Debug({"print Square(5)", R"(logpoint Square if value == 2 "{{{Square(6)}}}")", "continue"}),
      Prints(ContainsRegex("\\$1 = 25\n.*got 1\n\\{36\\}\ngot 4\n")));
}

TEST_P(LogPoints, AreListedAndSaved) {
  EXPECT_THAT(Debug({"info breakpoints", "save breakpoints saved"}),
              Prints(HasSubstr(R"(logpoint "got {result}")")));
  EXPECT_THAT(Batch({Subject(), "--debugger", GetParam().path}, {"source saved", "run"}),
              Prints(HasSubstr("got 1\ngot 4\ngot 9\n")));
}

TEST_P(LogPoints, SayWhenTheyEndABlock) {
  EXPECT_THAT(Debug({"if 1\ncontinue\nend"}).err, HasSubstr("A log point has paused the program"));
}

INSTANTIATE_TEST_SUITE_P(On, LogPoints, ::testing::ValuesIn(AllDebuggers()));

}  // namespace
}  // namespace jdbg::test
