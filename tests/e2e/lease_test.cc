// The queue for a board, with the root service and without.

#include <csignal>
#include <list>

#include "absl/strings/str_cat.h"
#include "tests/support/serviced_board.h"

namespace jdbg::test {
namespace {

class Queue : public ServicedBoard, public ::testing::WithParamInterface<std::string> {
 protected:
  Queue() {
    if (GetParam() == "service") Boot("Orin");
    environment_["JDBG_HOLDER"] = "tester";
  }

  // With the service, each holder has an agent of its own, as each user of a board does.
  Command As(const std::string& holder, const Words& arguments) const {
    Command command = JdbgCommand(arguments);
    (*command.environment)["JDBG_HOLDER"] = holder;
    if (service_) (*command.environment)["JDBG_HOME"] = At("homes") / holder;
    return command;
  }

  std::string Status() const { return Jdbg({"board", "status"}).out; }
};

TEST_P(Queue, TenClientsEachGetTheBoardOnceInOrder) {
  ASSERT_THAT(Jdbg({"board", "hold"}), Prints(HasSubstr("as tester for 30 min")));
  const Path script =
      WriteScript("turn", "echo \"$1 in\" >>\"$2\"; sleep 0.1; echo \"$1 out\" >>\"$2\"");
  std::list<Terminal> clients;
  std::string expected;
  for (int number = 0; number < 10; ++number) {
    // Names that sort the other way.
    const std::string name = absl::StrCat("job", 9 - number);
    clients.emplace_back(
        As(name, {"run", "--clocks", "pin", ":" + script.string(), "--", name, At("log")}));
    clients.back().Expect(
        absl::StrCat(R"(waiting for 'local': the board is held by tester \(hold\), for \d+ s)",
                     number == 0 ? "\n" : absl::StrCat("; ", number, " others? ahead")));
    absl::StrAppend(&expected, name, " in\n", name, " out\n");
  }
  EXPECT_THAT(Status(), ContainsRegex("Waiting +job9 .run turn.*job0 .run turn"));
  ASSERT_THAT(Jdbg({"board", "restore"}), Prints("'local' is as it was\n"));
  for (Terminal& client : clients) EXPECT_EQ(client.Wait().code, 0);
  EXPECT_EQ(Read("log"), expected);
  EXPECT_THAT(Status(), ContainsRegex("Holder +none\n +Changes +none"));
}

TEST_P(Queue, WaitBoundsTheWaitButNotForTheHolder) {
  ASSERT_THAT(Jdbg({"board", "hold", "--json"}), Prints(HasSubstr(R"("holder": "tester")")));
  for (const char* seconds : {"0", "1"}) {
    EXPECT_THAT(
        RunCommand(As("other", {"run", "--wait", seconds, ":/bin/true"})),
        FailsWith({absl::StrCat("gave up waiting after ", seconds), "held by tester (hold)"}));
  }
  EXPECT_THAT(Jdbg({"run", "--wait", "0", ":/bin/echo", "--", "mine"}), Prints("mine\n"));
  EXPECT_THAT(Status(), AllOf(HasSubstr("tester (hold)"), Not(HasSubstr("Waiting"))));
}

TEST_P(Queue, AWaiterThatLeavesRunsNothing) {
  ASSERT_THAT(Jdbg({"board", "hold"}), ExitsWith(0));
  Terminal waiter(As("other", {"run", ":/bin/touch", "--", At("ran")}));
  waiter.Expect("waiting for");
  waiter.Type("\003");
  EXPECT_EQ(waiter.Wait().signal, SIGINT);
  EXPECT_TRUE(waiter.IsInLineMode());
  EXPECT_TRUE(Eventually([&] { return Status().find("Waiting") == std::string::npos; }));
  ASSERT_THAT(Jdbg({"board", "restore"}), ExitsWith(0));
  EXPECT_THAT(RunCommand(As("third", {"run", ":/bin/true"})), ExitsWith(0));
  EXPECT_FALSE(IsFile(At("ran")));
}

TEST_P(Queue, AHolderThatVanishesLosesTheBoardAfterItsGraceTime) {
  Terminal holder(As("gone", {"run", "--grace", "3", Subject(), "--", "wait"}));
  const pid_t program = std::stoi(holder.Expect(R"(waiting (\d+))"));
  EXPECT_THAT(Status(), HasSubstr("keeps the board for 3 s after its jdbg has gone"));
  kill(holder.pid(), SIGKILL);
  EXPECT_THAT(Jdbg({"run", ":/bin/test", "--", "-d", absl::StrCat("/proc/", program)}),
              ExitsWith(1));

  ASSERT_THAT(RunCommand(As("brief", {"board", "hold", "--for", "1"})), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", ":/bin/true"}), ExitsWith(0));
}

TEST_P(Queue, RestoreEndsOthersOnlyByForce) {
  Terminal other(As("other", {"run", Subject(), "--", "wait"}));
  const pid_t program = std::stoi(other.Expect(R"(waiting (\d+))"));
  EXPECT_THAT(Jdbg({"board", "restore"}), FailsWith({"held by other (run subject)", "--force"}));
  EXPECT_TRUE(IsAlive(program));
  EXPECT_THAT(Jdbg({"board", "restore", "--force"}), ExitsWith(0));
  EXPECT_FALSE(IsAlive(program));
  other.Expect("tester released the board");
  EXPECT_EQ(other.Wait().code, 125);
}

TEST_P(Queue, AHoldAroundACommandSharesItsLease) {
  environment_.erase("JDBG_HOLDER");
  environment_["GITHUB_RUN_ID"] = "41";
  environment_["GITHUB_JOB"] = "tests\x1b";
  environment_.erase("RUNNER_NAME");
  EXPECT_THAT(Jdbg({"board", "hold", "--", "sh", "-c",
                    "jdbg run --wait 0 :/bin/true && jdbg board status | grep Holder; exit 7"}),
              ExitsWith(7, ContainsRegex(R"(CI job 41 tests\? \(hold\))")));
  EXPECT_THAT(Status(), ContainsRegex("Holder +none"));
  EXPECT_THAT(Jdbg({"board", "hold", "--", "sh", "-c", "jdbg board restore >/dev/null; sleep 1"}),
              FailsWith({"the hold ended before the command did"}));
}

INSTANTIATE_TEST_SUITE_P(In, Queue, ::testing::Values("service", "agent"));

}  // namespace
}  // namespace jdbg::test
