// No process outlives its session, whoever dies first.

#include <csignal>
#include <memory>

#include "absl/time/clock.h"
#include "base/process_status.h"
#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

// Starts a program that has a daemon beside it, under `run` or `debug`.
class Lifetime : public Workspace, public ::testing::WithParamInterface<std::string> {
 protected:
  void Start(const std::string& grace = "1") {
    environment_["TMPDIR"] = At("tmp");
    ASSERT_OK(MakeFolders(At("tmp")));
    Words words = {GetParam(), "--grace", grace, Subject()};
    if (is_debugging()) words.insert(words.end(), {"--debugger", "gdb", "--batch", "--ex", "run"});
    words.insert(words.end(), {"--", "family"});
    client_ = std::make_unique<Terminal>(JdbgCommand(words));
    for (int line = 0; line < 2; ++line) {
      const std::string text = client_->Expect(R"(((?:waiting|daemon) \d+)\n)");
      (text[0] == 'w' ? program_ : daemon_) = std::stoi(text.substr(text.find(' ')));
    }
    leader_ = is_debugging() ? ParentOf(program_) : program_;
    keeper_ = ParentOf(leader_);
    serve_ = ParentOf(keeper_);
  }

  void ExpectAllGone() {
    for (pid_t pid : {program_, daemon_, leader_, keeper_}) {
      EXPECT_TRUE(Eventually([&] { return !IsAlive(pid); })) << pid;
    }
    EXPECT_TRUE(Eventually([&] { return ListFolder(At("tmp")).empty(); }));
    EXPECT_THAT(Jdbg({"run", ":/bin/echo", "--", "usable"}), Prints("usable\n"));
  }

  static bool is_debugging() { return GetParam() == "debug"; }

  std::unique_ptr<Terminal> client_;
  pid_t program_ = 0;
  pid_t daemon_ = 0;
  // The program, or its debugger.
  pid_t leader_ = 0;
  pid_t keeper_ = 0;
  pid_t serve_ = 0;
};

TEST_P(Lifetime, ProgramDies) {
  Start();
  kill(program_, SIGKILL);
  EXPECT_EQ(client_->Wait().code, is_debugging() ? 0 : 128 + SIGKILL);
  EXPECT_FALSE(IsAlive(daemon_));
  ExpectAllGone();
}

TEST_P(Lifetime, ClientIsTerminated) {
  Start("600");
  kill(client_->pid(), SIGTERM);
  client_->Wait();
  EXPECT_FALSE(IsAlive(program_));
  ExpectAllGone();
}

TEST_P(Lifetime, ClientIsKilled) {
  Start();
  kill(client_->pid(), SIGKILL);
  ExpectAllGone();
}

TEST_P(Lifetime, SessionWaitsOutItsGraceTime) {
  Start("600");
  kill(client_->pid(), SIGKILL);
  absl::SleepFor(absl::Seconds(2));
  EXPECT_TRUE(IsAlive(program_));
  kill(serve_, SIGTERM);
  ExpectAllGone();
}

TEST_P(Lifetime, LeaderIsKilled) {
  Start();
  kill(leader_, SIGKILL);
  client_->Expect(is_debugging() ? "error: gdb was killed by SIGKILL"
                                 : "subject was killed by SIGKILL");
  EXPECT_EQ(client_->Wait().code, is_debugging() ? 125 : 128 + SIGKILL);
  ExpectAllGone();
}

TEST_P(Lifetime, KeeperIsKilled) {
  Start();
  kill(keeper_, SIGKILL);
  client_->Expect("error: the session's keeper was killed by SIGKILL");
  EXPECT_EQ(client_->Wait().code, 125);
  ExpectAllGone();
}

// With no client to end it, the session outlasts its keeper.
TEST_P(Lifetime, KeeperIsKilledAndThenTheAgent) {
  Start("600");
  kill(client_->pid(), SIGKILL);
  kill(keeper_, SIGKILL);
  EXPECT_TRUE(Eventually([&] { return !IsAlive(daemon_) && ListFolder(At("tmp")).empty(); }));
  kill(serve_, SIGKILL);
  ExpectAllGone();
}

TEST_P(Lifetime, TheNextAgentRemovesWhatAKillOfBothLeft) {
  Start("600");
  kill(client_->pid(), SIGKILL);
  // Frozen, so that neither cleans up after the other.
  kill(serve_, SIGSTOP);
  ASSERT_TRUE(Eventually([&] { return ReadProcessStatus(serve_)["State"].starts_with("T"); }));
  for (const pid_t pid : {keeper_, serve_, program_, daemon_}) kill(pid, SIGKILL);
  ASSERT_TRUE(Eventually([&] { return !IsAlive(serve_); }));
  EXPECT_EQ(ListFolder(At("tmp")).size(), is_debugging() ? 1 : 0);

  EXPECT_THAT(Jdbg({"run", ":/bin/true"}), ExitsWith(0));
  ExpectAllGone();
}

TEST_P(Lifetime, AgentIsKilled) {
  Start("600");
  kill(serve_, SIGKILL);
  client_->Expect("error: the link to 'local' was lost");
  EXPECT_EQ(client_->Wait().code, 125);
  EXPECT_TRUE(client_->IsInLineMode());
  ExpectAllGone();
}

TEST_P(Lifetime, AgentIsStopped) {
  Start("600");
  kill(serve_, SIGTERM);
  client_->Expect("error: the agent was stopped");
  EXPECT_EQ(client_->Wait().code, 125);
  ExpectAllGone();
}

// Only the pings can tell, which takes half a minute.
TEST_P(Lifetime, SlowClientFreezes) {
  Start();
  kill(client_->pid(), SIGSTOP);
  ExpectAllGone();
  kill(client_->pid(), SIGCONT);
  EXPECT_EQ(client_->Wait().code, 125);
}

TEST_P(Lifetime, SlowQuietSessionStaysUp) {
  Start();
  absl::SleepFor(absl::Seconds(70));
  EXPECT_TRUE(IsAlive(program_));
  EXPECT_TRUE(IsAlive(client_->pid()));
}

INSTANTIATE_TEST_SUITE_P(Under, Lifetime, ::testing::Values("run", "debug"));

}  // namespace
}  // namespace jdbg::test
