// The help, the man page and the shells' completions.

#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

class Manual : public Workspace {
 protected:
  // What bash offers for the last of these words.
  std::string Complete(const std::string& words) const {
    return Shell(". " + SourcePath("deploy/completions/jdbg.bash").string() +
                 "; COMP_WORDS=(jdbg " + words +
                 R"(); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _jdbg; echo "${COMPREPLY[*]}")")
        .out;
  }
};

TEST_F(Manual, BashCompletesCommandsOptionsChoicesAndTargets) {
  EXPECT_EQ(Complete("de"), "deploy deploys debug\n");
  EXPECT_EQ(Complete("board ''"), "status watch hold restore\n");
  EXPECT_EQ(Complete("test --san"), "--sanitize --sanitizer-option\n");
  EXPECT_EQ(Complete("run app --sanitize r"), "racecheck\n");
  EXPECT_EQ(Complete("run -t ''"), "local\n");
  EXPECT_EQ(Complete("run --su"), "\n");
  EXPECT_EQ(Complete("run app -- --san"), "\n");
}

TEST_F(Manual, HelpIsACommandTooAndShowsNoneOfTheParsersTypes) {
  EXPECT_THAT(Jdbg({"help", "target", "add"}), Prints(HasSubstr("  -p, --port N  ")));
  const Result all = Shell(
      "for c in '' $(jdbg complete -- '') 'target add' 'board hold'; do jdbg help $c || exit; "
      "done");
  EXPECT_THAT(all, Prints(HasSubstr("  --strip, --no-strip  ")));
  EXPECT_THAT(all.out, Not(ContainsRegex("[A-Z] TEXT|UINT|REQUIRED|[{]false")));
}

TEST_F(Manual, AWrongWordIsNamedWithWhatWouldDo) {
  EXPECT_THAT(Jdbg({"deply"}), FailsWith({"no command 'deply'", "sysroot, deploy, deploys, run"}));
  EXPECT_THAT(Jdbg({"target", "lst"}), FailsWith({"no command 'lst'", "add, list, remove."}));
  EXPECT_THAT(Jdbg({"board"}), FailsWith({"a command must follow", "status, watch"}));
  EXPECT_THAT(Jdbg({"run", "app", "--timout", "3"}), FailsWith({"there is no option --timout"}));
  EXPECT_THAT(Jdbg({"run", "app", "big"}), FailsWith({"'big' is not expected", "follow --"}));
  EXPECT_THAT(Jdbg({"attach"}), FailsWith({"PROCESS is required"}));
  EXPECT_THAT(Jdbg({"board", "hold", "--for", "0"}), FailsWith({"range 1 to 1000000000\n"}));
  EXPECT_THAT(Jdbg({"build", "typo.cu"}), FailsWith({"'typo.cu' does not exist"}));
  EXPECT_THAT(Jdbg({"run", ":/usr"}), FailsWith({"It is a folder"}));
  EXPECT_THAT(Jdbg({"session", "resume"}), FailsWith({"has no session of yours"}));
}

TEST_F(Manual, TheManPageHasEveryCommandAndNoWarning) {
  const Result page = Shell("jdbg print-man-page | groff -man -Tutf8 -ww -P-cbou");
  EXPECT_THAT(page,
              Prints(ContainsRegex(
                  "jdbg target add\n.*jdbg test\n.*--jobs N\n.*jdbg board hold\n.*EXIT STATUS")));
  EXPECT_EQ(page.err, "");
}

}  // namespace
}  // namespace jdbg::test
