#include <csignal>
#include <random>

#include "absl/time/clock.h"
#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

using RunProgram = Workspace;

TEST_F(RunProgram, ExitsWithTheProgramsCode) {
  EXPECT_THAT(Jdbg({"run", Subject()}), ExitsWith(14, "hello 14\n"));
  const Result crash = Jdbg({"run", Subject(), "--", "crash"});
  EXPECT_EQ(crash.code, 128 + SIGSEGV);
  EXPECT_THAT(crash.err, ::testing::StartsWith("jdbg: subject was killed by SIGSEGV\n"));
}

TEST_F(RunProgram, ArgumentsAndVariablesStayText) {
  EXPECT_THAT(Jdbg({"run", "--env", "A= $B 'x'\n", "--env", "E=", Subject(), "--", "show", "",
                    "a b", "[x,y]", "--help", "--", "`id`", "\xff", "$A", "$E"}),
              Prints("[]\n[a b]\n[[x,y]]\n[--help]\n[--]\n[`id`]\n[\xff]\n[ $B 'x'\n]\n[]\n"));
}

TEST_F(RunProgram, GetsTheEnvironmentOfThisLoginNotTheAgentsFirst) {
  for (const std::string value : {"first", "second"}) {
    environment_["FROM_LOGIN"] = value;
    EXPECT_THAT(Jdbg({"run", Subject(), "--", "show", "$FROM_LOGIN"}), Prints("[" + value + "]\n"));
  }
}

TEST_F(RunProgram, StartsInItsDeployOrTheGivenFolder) {
  const Result result = Jdbg({"run", Subject(), "--", "describe"});
  EXPECT_EQ(result.out, "terminal=0 size=0x0 folder=" +
                            std::filesystem::canonical(Deployed("")).string() + "\n");
  EXPECT_EQ(result.err, "to errors\n");
  EXPECT_THAT(Jdbg({"run", "--cwd", "/usr", ":/bin/pwd"}), Prints("/usr\n"));
  EXPECT_THAT(Jdbg({"run", "--cwd", "/no/where", ":/bin/pwd"}),
              FailsWith({"cannot enter the folder /no/where"}));
}

TEST_F(RunProgram, PassesManyWindowsOfBytesBothWays) {
  std::mt19937 random(7);
  std::string bytes(20'000'000, 0);
  for (char& byte : bytes) byte = static_cast<char>(random());
  const Result result = Jdbg({"run", ":/bin/cat"}, bytes);
  EXPECT_EQ(result.code, 0);
  EXPECT_TRUE(result.out == bytes);
}

TEST_F(RunProgram, LosesNothingToASlowReader) {
  EXPECT_THAT(Shell("jdbg run :/usr/bin/head -- -c 30000000 /dev/zero | (sleep 1; wc -c)"),
              Prints("30000000\n"));
}

TEST_F(RunProgram, EndsWhenItsReaderLeavesOrItsInputIsIgnored) {
  EXPECT_THAT(Shell("jdbg run :/usr/bin/yes | head -1"), ExitsWith(128 + SIGPIPE, "y\n"));
  EXPECT_THAT(Shell("jdbg run :/bin/sleep -- 0.3 </dev/zero"), Prints(""));
  EXPECT_THAT(Shell("jdbg run :/bin/cat <&-"), Prints(""));
}

TEST_F(RunProgram, FailsWhenItsOutputCannotBeWritten) {
  EXPECT_THAT(Shell("jdbg run :/bin/echo -- x 2>&1 >/dev/full"),
              ExitsWith(125, HasSubstr("No space left")));
}

TEST_F(RunProgram, TimeoutEndsEvenAProgramThatIgnoresSigterm) {
  const Result result = Jdbg({"run", "--timeout", "1", Subject(), "--", "stubborn"});
  EXPECT_EQ(result.code, 124);
  EXPECT_FALSE(IsAlive(std::stoi(result.out.substr(result.out.find(' ')))));
}

TEST_F(RunProgram, GetsATerminalWhenJdbgHasOne) {
  Terminal terminal(JdbgCommand(
      {"run", ":/bin/sh", "--", "-c", "stty size; read a; stty size; echo got $a; read a"}));
  terminal.Expect("30 100");
  terminal.Resize(40, 120);
  // The line may overtake the new size.
  absl::SleepFor(absl::Milliseconds(500));
  terminal.Type("tyop\177\177po\r");
  terminal.Expect("40 120\ngot typo");
  terminal.Type("\003");
  EXPECT_EQ(terminal.Wait().code, 128 + SIGINT);
  EXPECT_TRUE(terminal.IsInLineMode());
}

TEST_F(RunProgram, PassesSignalsOn) {
  const Path script = WriteScript("trap",
                                  "trap 'echo caught' USR1; trap 'echo leaving; exit 9' TERM\n"
                                  "echo ready; while :; do sleep 0.05; done");
  Terminal terminal(JdbgCommand({"run", "--no-tty", script}));
  terminal.Expect("ready");
  kill(terminal.pid(), SIGUSR1);
  terminal.Expect("caught");
  kill(terminal.pid(), SIGTERM);
  terminal.Expect("leaving");
  EXPECT_EQ(terminal.Wait().code, 9);
}

TEST_F(RunProgram, AMissingProgramGetsOneMessage) {
  ASSERT_THAT(Jdbg({"deploy", Subject()}), ExitsWith(0));
  for (const char* verb : {"run", "debug"}) {
    EXPECT_THAT(Jdbg({verb, "subjcet"}),
                FailsWith({"no program 'subjcet'", "Deployed there: subject", "jdbg deploy"}));
    EXPECT_THAT(Jdbg({verb, ":/no/such"}), FailsWith({"/no/such", "No such file"}));
  }
}

TEST_F(RunProgram, BadUsageGetsOneMessage) {
  EXPECT_THAT(Jdbg({"run"}), FailsWith({"PROGRAM", "jdbg run --help"}));
  EXPECT_THAT(Jdbg({"run", Subject(), "show"}), FailsWith({"show", "follow --"}));
  EXPECT_THAT(Jdbg({"run", "--env", "A", Subject()}), FailsWith({"NAME=VALUE"}));
  EXPECT_THAT(Jdbg({"run", "--timeout", "0", Subject()}), FailsWith({"--timeout"}));
  EXPECT_THAT(Jdbg({"run", "-t", "nowhere", Subject()}),
              FailsWith({"no target 'nowhere'", "local"}));
  EXPECT_THAT(Jdbg({"dbug"}), FailsWith({"dbug", "jdbg --help"}));
}

}  // namespace
}  // namespace jdbg::test
