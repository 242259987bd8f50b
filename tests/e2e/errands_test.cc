// shell, pull, run --detach, and a deploy to several boards.

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

class Errands : public Workspace {
 protected:
  void SetUp() override {
    Write("work/data/a.txt", "one");
    Write("work/data/sub/b c.txt", "two");
    ASSERT_THAT(Jdbg({"deploy", "data"}), ExitsWith(0));
  }
};

TEST_F(Errands, AShellStartsInTheDeployAndKeepsWords) {
  EXPECT_THAT(Jdbg({"shell", "--", "cat data/*.txt; exit 3"}), ExitsWith(3, "one"));
  EXPECT_THAT(Jdbg({"shell", "--", "echo", "$HOME", "a  b"}), Prints("$HOME a  b\n"));
  EXPECT_THAT(Jdbg({"shell"}, "cat data/a.txt\n"), Prints("one"));
  Terminal terminal(JdbgCommand({"shell"}));
  terminal.Type("test -t 0 && exit 7\r");
  EXPECT_EQ(terminal.Wait().code, 7);
}

TEST_F(Errands, PullTakesFilesFoldersAndGlobs) {
  EXPECT_THAT(Jdbg({"pull", "data/*.txt", "data/sub", "--to", "got"}),
              Prints("got/a.txt\ngot/sub/b c.txt\n"));
  EXPECT_EQ(Read("work/got/sub/b c.txt"), "two");
  EXPECT_THAT(Jdbg({"pull", ":" + Write("far/log", "three").string()}), Prints("log\n"));
  EXPECT_EQ(Read("work/log"), "three");
}

TEST_F(Errands, PullKeepsProgramsExecutableAndNamesLinks) {
  WriteScript("far/tool", "echo ran");
  std::filesystem::create_symlink("tool", At("far/link"));
  EXPECT_THAT(Jdbg({"pull", ":" + At("far").string()}).err, HasSubstr("far/link is a link"));
  EXPECT_THAT(Shell("far/tool"), Prints("ran\n"));
}

TEST_F(Errands, PullReplacesNothingUnasked) {
  Write("work/a.txt", "mine");
  EXPECT_THAT(Jdbg({"pull", "data/sub", "data/a.txt"}),
              FailsWith({"a.txt already exists on this machine, with other content"}));
  EXPECT_THAT(Jdbg({"pull", "data/sub", "nothing"}), FailsWith({"nothing names no file"}));
  EXPECT_EQ(Read("work/a.txt"), "mine");
  EXPECT_FALSE(IsFolder(At("work/sub")));
  EXPECT_THAT(Jdbg({"pull", "--force", "data/a.txt"}), ExitsWith(0));
  EXPECT_EQ(Read("work/a.txt"), "one");
}

TEST_F(Errands, ADetachedRunGoesOnAndKeepsItsOutput) {
  const Result started = Jdbg({"run", "--detach", "--grace", "1", ":/bin/sh", "--", "-c",
                               "echo early; sleep 3; echo late; exit 4"});
  ASSERT_THAT(started, ExitsWith(0));
  EXPECT_THAT(Jdbg({"session", "list"}), Prints(HasSubstr("detached")));
  EXPECT_TRUE(Eventually([&] {
    return Jdbg({"session", "list"}).out.find("exited") != std::string::npos;
  }));
  EXPECT_THAT(Jdbg({"session", "resume", std::string(absl::StripAsciiWhitespace(started.out))}),
              ExitsWith(4, "early\nlate\n"));
}

TEST_F(Errands, OneDeployReachesSeveralBoards) {
  ASSERT_THAT(Jdbg({"target", "add", "second", "--via", "env", "--agent-home", At("second")}),
              ExitsWith(0));
  Write("work/data/a.txt", "new");
  EXPECT_THAT(Jdbg({"deploy", "data", "-t", "local,second"}), ExitsWith(0));
  for (const char* target : {"local", "second"})
    EXPECT_THAT(Jdbg({"shell", "-t", target, "--", "cat data/a.txt"}), Prints("new")) << target;
  EXPECT_EQ(Jdbg({"deploy", "data", "-t", "local,missing"}).code, 125);
}

}  // namespace
}  // namespace jdbg::test
