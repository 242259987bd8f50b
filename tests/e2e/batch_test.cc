// `jdbg debug` as scripts use it.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

class Script : public Workspace, public ::testing::WithParamInterface<NamedDebugger> {
 protected:
  Result Debug(const Words& commands, Words more = {}, const std::string& input = "") {
    more.insert(more.begin(), {Subject(), "--debugger", GetParam().path});
    return Batch(more, commands, input);
  }
};

TEST_P(Script, ShowsTheHostsSourceEvenWhereTheBoardHasAnother) {
  std::string numbered;
  for (int line = 1; line < 200; ++line) absl::StrAppend(&numbered, "host line ", line, "\r\n");
  Write("work/copy/subject.cc", numbered);
  const auto shown = [](int line) { return absl::StrCat(line, "\thost line ", line, "\n"); };
  const int square = SubjectLine("square");
  EXPECT_THAT(
      Debug({"set substitute-path " + SourcePath("tests/programs").string() + " copy",
             "break Square", "run", "next", "up", "set listsize 3", "list", "list"}),
      Prints(AllOf(HasSubstr(shown(square) + shown(square + 1) + "#1 "),
                   HasSubstr(shown(SubjectLine("sum")) + shown(SubjectLine("sum") - 1)),
                   ::testing::EndsWith(shown(SubjectLine("sum") + 4)), Not(HasSubstr("result")))));
}

TEST_P(Script, ArgumentsVariablesAndFolderArriveIntact) {
  environment_["SHELL"] = "/bin/false";
  EXPECT_THAT(
      Debug({"set environment LATE=set in gdb", "run"}, {"--env", "A=a'b\"c\\ $x\ny=z",
                                                         "--env", "B= padded ",
                                                         "--env", "E=",
                                                         "--env", "LATE=flag",
                                                         "--",    "show",
                                                         "",      "a b",
                                                         "it's",  "*",
                                                         "`id`",  "x\ny",
                                                         ">f",    "é",
                                                         "$A",    "$B",
                                                         "$E",    "$LATE",
                                                         "$SHELL"}),
      Prints(HasSubstr("[]\n[a b]\n[it's]\n[*]\n[`id`]\n[x\ny]\n[>f]\n[é]\n[a'b\"c\\ $x\ny=z]\n"
                       "[ padded ]\n[]\n[set in gdb]\n[/bin/false]\n")));
  const Result result = Debug({"run"}, {"--cwd", "/usr", "--", "describe"});
  EXPECT_THAT(result, Prints(HasSubstr("terminal=0 size=0x0 folder=/usr\n")));
  EXPECT_THAT(result.err, HasSubstr("to errors\n"));
}

TEST_P(Script, DebugsAProgramWithAnAwkwardName) {
  const Path program = At("work/it's \"a=b\" $(é)");
  std::filesystem::copy_file(Subject(), program);
  EXPECT_THAT(Batch({program, "--debugger", GetParam().path}, {"run"}),
              Prints(HasSubstr("hello 14\n")));
}

TEST_P(Script, ProgramInputAndOutputNeverMixWithTheDebuggers) {
  EXPECT_THAT(Debug({"run", "print 7"}, {"--", "echo"}, "-gdb-exit\n"),
              Prints(ContainsRegex("heard -gdb-exit\n.*= 7")));
  EXPECT_THAT(Debug({"run show '\t'", "run echo <" + Write("lines", "redirected\n").string()}),
              Prints(AllOf(HasSubstr("[\t]"), HasSubstr("heard redirected"))));
}

TEST_P(Script, RunsMultiLineCommands) {
  const Result result =
      Debug({"define twice\n  next\n  if $arg0\n    next\n  end\n  echo stepped\\n\nend",
             "break Square", "commands", "silent", R"(printf "value %d\n", value)", "continue",
             "end", "tbreak SumOfSquares", "run", "twice 1", "continue", "print $_exitcode"});
  EXPECT_THAT(result, Prints(ContainsRegex("// sum\nstepped\nContinuing.\n.*hello 14\n.*= 14\n")));
  // The debugger resumes the program by itself here, so the two write in no known order.
  EXPECT_THAT(absl::StrReplaceAll(result.out, {{"hello 14\n", ""}}),
              HasSubstr("Continuing.\nvalue 1\nvalue 2\nvalue 3\n"));
}

TEST_P(Script, AFailedCommandIsReportedOnceAndFailsTheBatch) {
  const Result result = Debug({"print nothing", "print 2", "while 1"});
  EXPECT_THAT(result, ExitsWith(1, "$1 = 2\n"));
  EXPECT_THAT(
      result.err,
      ::testing::EndsWith(
          "\nNo symbol \"nothing\" in current context.\n`while 1` has no matching `end`.\n"));
  EXPECT_EQ(result.err.find("No symbol"), result.err.rfind("No symbol"));
  EXPECT_THAT(Debug({"run", "quit $_exitcode", "print 5"}), ExitsWith(14, Not(HasSubstr("= 5"))));
}

TEST_P(Script, FileCommandsActOnTheHost) {
  Write("work/new bytes", "HOST");
  ASSERT_THAT(
      Debug({"break main", "run", "dump binary value \"a file\" greeting",
             "restore 'new bytes' binary &greeting", "append memory 'a file' greeting greeting+5",
             "save breakpoints saved", "set logging file log", "set logging enabled on", "print 41",
             "set logging enabled off", "print 42", "pipe print greeting | cat >piped",
             "shell pwd >where"}),
      ExitsWith(0));
  EXPECT_EQ(Read("work/a file"), std::string("hello\0HOSTo", 11));
  EXPECT_THAT(Read("work/saved"), HasSubstr("break main"));
  EXPECT_EQ(Read("work/log"), "$1 = 41\n");
  EXPECT_EQ(Read("work/piped"), "$3 = \"HOSTo\"\n");
  EXPECT_EQ(Read("work/where"), folder_.string() + "\n");
}

TEST_P(Script, SourcesAHostScriptUpToItsFirstFailure) {
  Write("work/my script",
        "\xEF\xBB\xBF# comment\r\n\r\nif 1\r\n  print \\\r\n 5\r\nend\r\nprint nothing\r\nprint "
        "6\r\n");
  const Result result = Debug({"source my script"});
  EXPECT_THAT(result, ExitsWith(1, "$1 = 5\n"));
  EXPECT_THAT(result.err, HasSubstr("my script:7: No symbol"));
  Write("work/loop", "source loop");
  EXPECT_THAT(Debug({"source loop"}).err, HasSubstr("endless loop"));
}

INSTANTIATE_TEST_SUITE_P(On, Script, ::testing::ValuesIn(AllDebuggers()));

using PlainGdb = Workspace;

TEST_F(PlainGdb, SaysItsLimitRunsToMainAndReadsPipedCommands) {
  const Result result =
      Jdbg({"debug", Subject(), "--debugger", "gdb", "--", "echo"}, "print argc\r\ncontinue");
  EXPECT_THAT(result, Prints(ContainsRegex(
                          "main .*// start\n[$]1 = 2\nContinuing.\nlistening\n.*exited normally")));
  EXPECT_THAT(result.err, HasSubstr("only CPU code"));
}

TEST_F(PlainGdb, ListsAndSearchesInEveryForm) {
  const auto list = [&](const Words& commands) {
    return Batch({Subject(), "--debugger", "gdb"}, commands);
  };
  EXPECT_THAT(list({"list"}), Prints(HasSubstr("// start")));
  EXPECT_THAT(list({"list subject.cc:3,3", "list ,1"}),
              Prints(ContainsRegex("^3\t#include <sys/ioctl.h>\n1\t// The[^\n]*\n$")));
  EXPECT_THAT(list({"list 12,", "list -"}),
              Prints(ContainsRegex("^12\t.*\n21\t[^\n]*\n2\t.*\n11\t[^\n]*\n$")));
  EXPECT_THAT(list({"list 1,1", "search Squ.re"}),
              Prints(HasSubstr("\tint Square(int value) {\n")));
  EXPECT_THAT(list({"list 5000"}).err, HasSubstr("out of range"));
  EXPECT_THAT(list({"layout src"}), ExitsWith(1));
}

TEST_F(PlainGdb, SavesACoreFileAndOpensIt) {
  ASSERT_THAT(
      Batch({Subject(), "--debugger", "gdb"}, {"break Square", "run", "continue", "gcore my core"}),
      Prints(HasSubstr("Saved corefile my core")));
  EXPECT_THAT(Batch({Subject(), "--debugger", "gdb", "--core", "my core"}, {"print value"}),
              Prints(HasSubstr("// square\n$1 = 2\n")));
}

TEST_F(PlainGdb, SaysWhatItCannotDebug) {
  EXPECT_THAT(Batch({WriteScript("script", ""), "--debugger", "gdb"}, {"run"}),
              FailsWith({"not in executable format"}));
  EXPECT_THAT(Batch({":/bin/true", "--debugger", "gdb"}, {"print 1"}).err,
              HasSubstr("true has no debug information"));
  EXPECT_THAT(Batch({Subject(), "--debugger", "/no/cuda-gdb"}, {"run"}),
              FailsWith({"no debugger works", "/no/cuda-gdb"}));
}

}  // namespace
}  // namespace jdbg::test
