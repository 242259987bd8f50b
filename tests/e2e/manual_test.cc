// The man page and the shells' completions.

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
  EXPECT_EQ(Complete("de"), "deploy debug\n");
  EXPECT_EQ(Complete("board ''"), "status watch hold restore\n");
  EXPECT_EQ(Complete("test --san"), "--sanitize\n");
  EXPECT_EQ(Complete("run app --sanitize r"), "racecheck\n");
  EXPECT_EQ(Complete("run -t ''"), "local\n");
  EXPECT_EQ(Complete("run --su"), "\n");
  EXPECT_EQ(Complete("run app -- --san"), "\n");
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
