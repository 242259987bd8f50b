// shell, pull, run --detach, and a deploy to several boards.

#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "tests/support/separate_board.h"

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
  Write("work/sub", "a file");
  EXPECT_THAT(Jdbg({"pull", "--force", "data/a.txt", "data/sub"}), FailsWith({"sub is a file"}));
  Write("work/b c.txt/inside", "");
  EXPECT_THAT(Jdbg({"pull", "--force", "data/a.txt", "data/sub/*"}),
              FailsWith({"b c.txt is a folder"}));
  EXPECT_EQ(Read("work/a.txt"), "mine");
  EXPECT_THAT(Jdbg({"pull", "--force", "data/a.txt"}), ExitsWith(0));
  EXPECT_EQ(Read("work/a.txt"), "one");
}

using Pulling = SeparateBoard;

TEST_F(Pulling, WhatCannotBeReadIsNeverLeftOutSilently) {
  if (geteuid() != 0) GTEST_SKIP() << "SKIPPED: only root can give the agent another user";
  ASSERT_THAT(RunCommand(BoardCommand("mkdir -p out/sub && echo 1 | tee out/a.log out/b.log "
                                      "out/c.txt out/sub/d.log && chmod 0 out/b.log out/sub")),
              ExitsWith(0));
  for (const char* path :
       {"out", "out/*.log", "out/b.log", "out/sub", "out/sub/d.log", "out/**/d.*"})
    EXPECT_THAT(Jdbg({"pull", std::string(":/tmp/") + path}), FailsWith({"may not read /tmp/out/"}))
        << path;
  EXPECT_THAT(ListFolder(folder_), IsEmpty());
  EXPECT_THAT(Jdbg({"pull", ":/tmp/out/*.txt"}), Prints("c.txt\n"));
  EXPECT_THAT(Jdbg({"run", ":/bin/true", "--fetch", "out/*.log"}).err,
              ContainsRegex("out/b.log on [^\n]*Permission denied.*fetched 1 file"));
}

TEST_F(Errands, ADetachedRunGoesOnAndKeepsItsOutput) {
  const Result started = Jdbg({"run", "--detach", "--grace", "4", ":/bin/sh", "--", "-c",
                               "echo early; sleep 6; echo late; exit 4"});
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

TEST_F(Errands, WithSeveralBoardsNothingRunsOnThisMachineUnasked) {
  for (const char* name : {"first", "second"}) {
    ASSERT_THAT(
        Jdbg({"target", "add", name, "--no-root", "--via", "env", "--agent-home", At(name)}),
        ExitsWith(0));
  }
  for (const Words& words : {Words{"shell", "--", "true"}, Words{"run", ":/bin/true"},
                             Words{"deploy", "data"}, Words{"capture", "list"}})
    EXPECT_THAT(Jdbg(words), FailsWith({"none is chosen", "first, second, local"}));
  EXPECT_THAT(Jdbg({"run", "-t", "first,second", ":/bin/true"}), FailsWith({"takes one target"}));
  EXPECT_THAT(Jdbg({"crashes"}).err, HasSubstr("here or on first, second"));
  EXPECT_EQ(Jdbg({"run", "-t", "local", BuildPath("tests/signals/signals"), "--bundle", "b.jdbg",
                  "--", "plain"})
                .code,
            139);
  EXPECT_THAT(Batch({"--core", "b.jdbg"}, {"backtrace"}), Prints(HasSubstr("main")));
}

}  // namespace
}  // namespace jdbg::test
