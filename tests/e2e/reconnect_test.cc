// Sessions outlast the link, and the client.

#include <csignal>
#include <future>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

constexpr int kCuts = 20;

// The target's link has bytes in flight, which a cut loses.
class FlakyLink : public Workspace {
 protected:
  void SetUp() override {
    environment_["PATH"] += ":" + CudaGdb().parent_path().string();
    const Path via = WriteScript(
        "via", absl::StrCat("cd ", At("").string(), "; [ ! -e down ] || exit 1\n",
                            "[ ! -e stalled ] || exec sleep 600\n",
                            "echo $$ >link.new; mv link.new link\nexec ",
                            BuildPath("tests/slow_link").string(), R"( 10 100 count "$@")"));
    ASSERT_THAT(
        Jdbg({"target", "add", "far", "--no-root", "--agent-home", At("agent"), "--via", via}),
        ExitsWith(0));
  }

  void Cut() const {
    const pid_t link = std::stoi(Read("link"));
    std::filesystem::remove(At("link"));
    kill(link, SIGKILL);
  }

  // The program says with the file `started` that it is there, and waits for `done` at its end.
  // On a slow machine every cut may hit a reconnection, so the session needs a long grace time.
  Result CutDuring(const std::function<Result()>& session) {
    std::future<Result> result = std::async(std::launch::async, session);
    EXPECT_TRUE(Eventually([&] { return IsFile(At("work/started")); }));
    for (int cut = 0; cut < kCuts && Eventually([&] { return IsFile(At("link")); }); ++cut) {
      // Some fall in the middle of the reconnection.
      absl::SleepFor(absl::Milliseconds(cut % 5 * 50));
      Cut();
    }
    Write("work/done", "");
    return result.get();
  }

  std::string OnlySession() { return Jdbg({"session", "list"}).out.substr(0, 12); }
};

// Its first input shows that the client has learnt of the session, and so can come back to it.
constexpr const char* kSlowCopy =
    "head -c 1; touch started; for i in $(seq 100); do head -c 30000; echo $i >&2; sleep 0.03; "
    "done; "
    "until [ -e done ]; do sleep 0.1; done; cat";

TEST_F(FlakyLink, InputAndOutputSurviveTwentyCuts) {
  std::string input;
  for (int line = 0; input.size() < 4'000'000; ++line) absl::StrAppend(&input, line, "\n");
  const Result result = CutDuring([&] {
    return Jdbg({"run", "--grace", "300", "--cwd", ":" + folder_.string(), ":/bin/sh", "--", "-c",
                 kSlowCopy},
                input);
  });
  EXPECT_EQ(result.code, 0) << result.err;
  EXPECT_TRUE(result.out == input) << result.out.size();
  EXPECT_THAT(result.err,
              AllOf(HasSubstr("reconnecting for up to 5 min"), HasSubstr("the link is back")));
  std::string numbers;
  for (int i = 1; i <= 100; ++i) absl::StrAppend(&numbers, i, "\n");
  EXPECT_THAT(Shell("grep -v ^jdbg: " + Write("errors", result.err).string()), Prints(numbers));
}

TEST_F(FlakyLink, WithoutATerminalTheGraceTimeIsThirtySeconds) {
  const std::string script = "head -c 1; kill -KILL $(cat " + At("link").string() + "); echo b";
  const Result result = Jdbg({"run", ":/bin/sh", "--", "-c", script}, "a");
  EXPECT_THAT(result, Prints("ab\n"));
  EXPECT_THAT(result.err, HasSubstr("reconnecting for up to 30 s"));
}

TEST_F(FlakyLink, AReconnectThatGetsNoAnswerEndsWithTheGraceTime) {
  Terminal client(JdbgCommand({"run", "--grace", "2", Subject(), "--", "wait"}));
  client.Expect(R"(waiting \d+\n)");
  Write("stalled", "");
  Cut();
  client.Expect(
      "(?s)reconnecting for up to 2 s.*was lost: the agent on 'far' did not answer in 5 s");
}

// Its file takes two seconds to cross the link.
class FlakyTransfer : public FlakyLink {
 protected:
  void AwaitFirstBytes(const Path& folder) const {
    ASSERT_TRUE(Eventually(
        [&] { return !Shell("find " + folder.string() + " -name large -size +0").out.empty(); }));
  }

  // Runs `change` on the board's file in the middle of a pull.
  Result PullDuring(const std::string& change) const {
    auto result = std::async(std::launch::async, [&] {
      return Jdbg({"pull", ":" + large_.string()});
    });
    AwaitFirstBytes(folder_);
    EXPECT_THAT(Shell(change + large_.string()), ExitsWith(0));
    return result.get();
  }

  const Path large_ = Write("far/large", std::string(size_t{30} << 20, 'a'));
};

TEST_F(FlakyTransfer, APulledFileMayGrowButIsNeverTorn) {
  EXPECT_THAT(PullDuring("echo b | dd conv=notrunc of="),
              FailsWith({"changed while it was copied"}));
  EXPECT_THAT(ListFolder(folder_), IsEmpty());
  EXPECT_THAT(PullDuring("echo more >>"), Prints("large\n"));
}

TEST_F(FlakyTransfer, AFileThatIsEditedAndRenamedIsNotPulled) {
  EXPECT_THAT(PullDuring("cd ../far; mv large old; echo b | dd conv=notrunc of=old; : "),
              FailsWith({"changed while it was copied"}));
  EXPECT_THAT(ListFolder(folder_), IsEmpty());
}

TEST_F(FlakyTransfer, ACancelledPullLeavesNothing) {
  Terminal client(JdbgCommand({"pull", ":" + large_.string()}));
  AwaitFirstBytes(folder_);
  client.Type("\003");
  client.Wait();
  EXPECT_THAT(ListFolder(folder_), IsEmpty());
}

TEST_F(FlakyTransfer, AKilledFetchLeavesNoPartOfAFileAmongTheResults) {
  Terminal client(JdbgCommand({"run", ":/bin/true", "--fetch", large_, "--results", "out"}));
  AwaitFirstBytes(folder_);
  kill(client.pid(), SIGKILL);
  client.Wait();
  EXPECT_FALSE(IsFolder(folder_ / "out/files"));
  EXPECT_THAT(Jdbg({"run", ":/bin/true", "--results", "out"}), ExitsWith(0));
  EXPECT_THAT(Shell("find out -name large"), Prints(""));
}

TEST_F(FlakyTransfer, SlowADeployGivesAStalledLinkUpAndResumes) {
  ASSERT_THAT(Shell("head -c 60M /dev/urandom >large"), ExitsWith(0));
  auto result = std::async(std::launch::async, [&] { return Jdbg({"deploy", "large"}); });
  ASSERT_TRUE(Eventually(
      [&] { return !Shell("find " + At("agent/deploys").string() + " -size +1M").out.empty(); }));
  kill(std::stoi(Read("link")), SIGSTOP);
  EXPECT_THAT(result.get().err, HasSubstr("resume the transfer"));
  EXPECT_THAT(Shell("cmp large " + At("agent/deploys/default/tree/large").string()), ExitsWith(0));
}

class FlakyDebugging : public FlakyLink, public ::testing::WithParamInterface<std::string> {};

TEST_P(FlakyDebugging, TheTranscriptIsTheSameAfterTwentyCuts) {
  Words commands = {"set print inferior-events off", "break Square", "run", "shell touch started"};
  for (int step = 0; step < 30; ++step) {
    commands.insert(commands.end(), {"stepi", "backtrace", "shell sleep 0.05"});
  }
  commands.insert(commands.end(),
                  {"shell until [ -e done ]; do sleep 0.1; done", "delete", "finish"});
  const auto session = [&] {
    return Batch(
        {Subject(), "--grace", "300", "--debugger-on", GetParam(), "--debugger", CudaGdb()},
        commands);
  };
  const Result cut = CutDuring(session);
  EXPECT_THAT(cut, Prints(HasSubstr("in main")));
  EXPECT_THAT(cut.err, HasSubstr("the link is back"));
  EXPECT_THAT(session(), Prints(cut.out));
}

INSTANTIATE_TEST_SUITE_P(On, FlakyDebugging, ::testing::Values("board", "host"));

TEST_F(FlakyLink, ADebuggerIsTakenUpAtItsBreakpointAfterTheClientGaveUp) {
  Terminal first(
      JdbgCommand({"debug", Subject(), "--ex", "break Square if value == 2", "--ex", "run"}));
  first.Expect(R"((?s)value=2.*\(jdbg\) )");
  Write("down", "");
  Cut();
  first.Expect("reconnecting for up to 10 min");
  kill(first.pid(), SIGTERM);
  first.Wait();
  std::filesystem::remove(At("down"));

  EXPECT_THAT(Jdbg({"session", "list"}), Prints(ContainsRegex("debug subject, by .*; kept for ")));
  EXPECT_THAT(Jdbg({"session", "resume", "--batch", "--ex", "print value", "--ex", "continue"}),
              Prints(ContainsRegex("Square .value=2.*// square\n[$]1 = 2\n.*hello 14")));
  EXPECT_TRUE(Eventually([&] { return OnlySession().empty(); }));
}

TEST_F(FlakyLink, AnotherTerminalTakesOverARunningDebuggerAndPausesIt) {
  Terminal first(JdbgCommand({"debug", Subject(), "--ex", "run wait"}));
  const pid_t program = std::stoi(first.Expect(R"(waiting (\d+)\n)"));
  Terminal second(JdbgCommand({"session", "resume", OnlySession().substr(0, 4)}));
  first.Expect("another jdbg has taken the session over");
  EXPECT_EQ(first.Wait().code, 125);
  EXPECT_TRUE(Eventually([&] { return !second.IsInLineMode(); }));
  // Nothing shows when it has reached the debugger, and a Ctrl-C before that does nothing.
  const auto is_paused = [&] {
    const std::string status = Read(absl::StrCat("/proc/", program, "/status"));
    return status.find("tracing stop") != std::string::npos;
  };
  EXPECT_TRUE(Eventually([&] {
    absl::SleepFor(absl::Seconds(1));
    if (is_paused()) return true;
    second.Type("\003");
    return false;
  }));
  second.Expect(R"((?s)SIGINT.*\(jdbg\) )");
  second.Type("backtrace\rquit\r");
  second.Expect("in main");
  EXPECT_EQ(second.Wait().code, 0);
  EXPECT_FALSE(IsAlive(program));
}

TEST_F(FlakyLink, AProgramsLaterOutputAndExitCodeWaitForTheNextClient) {
  Terminal first(
      JdbgCommand({"run", "--no-tty", "--cwd", ":" + folder_.string(), ":/bin/sh", "--", "-c",
                   "echo early; until [ -e done ]; do sleep 0.1; done; echo late; exit 7"}));
  first.Expect("early");
  // Its acknowledgement is ahead of this on the same kind of link.
  OnlySession();
  absl::SleepFor(absl::Seconds(1));
  kill(first.pid(), SIGKILL);
  first.Wait();
  Write("work/done", "");
  EXPECT_TRUE(Eventually([&] {
    return Jdbg({"session", "list", "--json"}).out.find(R"("has_exited": true)") !=
           std::string::npos;
  }));
  EXPECT_THAT(Jdbg({"session", "resume"}), ExitsWith(7, "late\n"));
}

TEST_F(FlakyLink, KillEndsASessionAndItsClientIsTold) {
  EXPECT_THAT(Jdbg({"session", "kill", "abc"}), FailsWith({"0 sessions whose id begins with abc"}));
  Terminal client(JdbgCommand({"run", Subject(), "--", "wait"}));
  const pid_t program = std::stoi(client.Expect(R"(waiting (\d+)\n)"));
  EXPECT_THAT(Jdbg({"session", "kill", OnlySession()}), Prints("Ended 'run subject'.\n"));
  EXPECT_FALSE(IsAlive(program));
  EXPECT_EQ(client.Wait().code, 125);
}

}  // namespace
}  // namespace jdbg::test
