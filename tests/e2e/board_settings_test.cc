// Settings on made-up boards, from the command line to their files and back.

#include <csignal>

#include "absl/time/clock.h"
#include "tests/support/serviced_board.h"

namespace jdbg::test {
namespace {

class BoardSettings : public ServicedBoard {
 protected:
  // The board's display manager and watchdog, as a program sees them.
  Words Look(Words words) const {
    words.insert(words.end(), {":/bin/cat", "--", board_root() / MadeUpBoard::kDisplay,
                               board_root() / "sys/kernel/debug/gpu.0/timeouts_enabled"});
    return words;
  }

  Result DebugAndLook(const Words& flags = {}) const { return Batch(Look(flags), {"run"}); }

  // Starts a program that ignores SIGTERM, with everything changed.
  pid_t StartStubborn() {
    client_.emplace(JdbgCommand({"run", "--display", "stop", "--clocks", "pin", "--power-mode",
                                 "MAXN", Subject(), "--", "stubborn"}));
    return std::stoi(client_->Expect(R"(waiting (\d+))"));
  }

  // The board must come back, but not while the program lives.
  void ExpectBackAfter(pid_t program) {
    EXPECT_TRUE(Eventually([&] { return board_.Get(MadeUpBoard::kDisplay) == "running"; }));
    EXPECT_FALSE(IsAlive(program));
    EXPECT_EQ(board_.State(), before_);
  }

  std::optional<Terminal> client_;
};

TEST_F(BoardSettings, SaysWhatItChangedAndWhatItPutBack) {
  Boot("Orin");
  const Result result = Jdbg(Look({"run", "--display", "stop", "--watchdog", "off", "--clocks",
                                   "gpu", "--power-mode", "maxn", "--rail-gating", "off"}));
  EXPECT_THAT(result, Prints("stopped\nN\n"));
  EXPECT_EQ(
      result.err,
      "jdbg: changed on 'local': display manager stopped; power mode MAXN, was LOW; GPU watchdog "
      "off; rail gating off; GPU clock pinned at 1300 MHz\n"
      "jdbg: restored on 'local': display manager, power mode, GPU watchdog, rail gating, GPU "
      "clock\n");
  EXPECT_EQ(board_.State(), before_);
  EXPECT_THAT(Jdbg({"run", "--display", "stop", ":/no/such"}), FailsWith({"/no/such"}));
  EXPECT_EQ(board_.State(), before_);
}

TEST_F(BoardSettings, ByDefaultOnlyDebuggingAnOldGpuChangesAnything) {
  Boot("Nano");
  EXPECT_THAT(DebugAndLook({"--debugger", "gdb"}), Prints(HasSubstr("running\nY\n")));
  AddCudaGdb("echo preemption=$CUDA_DEBUGGER_SOFTWARE_PREEMPTION >&2");
  EXPECT_THAT(Jdbg(Look({"run"})), Prints("running\nY\n"));
  EXPECT_THAT(DebugAndLook(), Prints(HasSubstr("stopped\nN\n")));
  EXPECT_THAT(DebugAndLook({"--display", "keep"}), Prints(HasSubstr("running\nN\n")));
  const Result shared = DebugAndLook({"--software-preemption"});
  EXPECT_THAT(shared, Prints(HasSubstr("running\nN\n")));
  EXPECT_THAT(shared.err, HasSubstr("preemption=1"));
  EXPECT_EQ(board_.State(), before_);
}

TEST_F(BoardSettings, ByDefaultDebuggingANewGpuChangesNothing) {
  Boot("TX2");
  AddCudaGdb();
  const Result result = DebugAndLook({"--software-preemption"});
  EXPECT_THAT(result, Prints(HasSubstr("running\nY\n")));
  EXPECT_THAT(result.err, AllOf(Not(HasSubstr("changed")), HasSubstr("this GPU is sm_62")));
}

TEST_F(BoardSettings, FlagsOverrideJdbgToml) {
  Boot("Orin");
  Write("work/jdbg.toml", "[board]\r\ndisplay = 'stop'\r\nwatchdog = 'off'\r\nwait = 5\r\n");
  EXPECT_THAT(Jdbg(Look({"run"})), Prints("stopped\nN\n"));
  EXPECT_THAT(Jdbg(Look({"run", "--display", "keep"})), Prints("running\nN\n"));
  EXPECT_THAT(Jdbg(Look({"run", "--clocks", "cpu,fan"})),
              FailsWith({"'cpu,fan'", "cpu,gpu,memory"}));
  EXPECT_THAT(Jdbg(Look({"run", "--wait", "-1"})), FailsWith({"whole number"}));
}

TEST_F(BoardSettings, AHoldKeepsItsChangesAcrossSessionsAndShowsThem) {
  Boot("Orin");
  ASSERT_THAT(Jdbg({"board", "hold", "--display", "stop", "--clocks", "memory"}), ExitsWith(0));
  const Result inside = Jdbg(Look({"run", "--display", "stop"}));
  EXPECT_THAT(inside, Prints("stopped\nY\n"));
  EXPECT_EQ(inside.err, "");
  EXPECT_THAT(
      Jdbg({"board", "status"}),
      Prints(ContainsRegex("^local: Jetson Orin Nano, JetPack 6.2.*gpu0 +42% +306 MHz.*2133 MHz.*"
                           "GPU 41.5 C.*VDD_GPU_SOC 2.1 W.*Display +stopped.*[(]hold[)].*"
                           "Changes +display manager stopped +memory clock pinned at 2133 MHz")));
  EXPECT_THAT(Shell("jdbg board watch --json --count 2 --interval 0.1 | grep -c "
                    "'^{.*\"state\":\"stopped\".*}$'"),
              Prints("2\n"));
  EXPECT_THAT(Jdbg({"board", "restore"}),
              Prints(HasSubstr("restored: display manager, memory clock")));
  EXPECT_EQ(board_.State(), before_);
}

TEST_F(BoardSettings, NeverAgreesToAReboot) {
  Boot("Orin");
  board_.Put("always-asks-to-reboot", "");
  EXPECT_THAT(Jdbg({"run", "--display", "stop", "--power-mode", "MAXN", ":/bin/true"}, "yes\n"),
              FailsWith({"nvpmodel wants to reboot", "No setting was changed"}));
  EXPECT_FALSE(IsFile(board_root() / "rebooted"));
  EXPECT_EQ(board_.State(), before_);
}

TEST_F(BoardSettings, WhatCannotBePutBackIsReportedAndTriedAgain) {
  Boot("Orin");
  const Path flag = board_root() / "always-asks-to-reboot";
  const Result result =
      Jdbg({"run", "--power-mode", "MAXN", "--display", "stop", ":/bin/touch", "--", flag});
  EXPECT_THAT(
      result.err,
      ContainsRegex("restored on 'local': display manager\n.*cannot restore the power mode"));
  EXPECT_THAT(Jdbg({"board", "status"}),
              Prints(ContainsRegex("Not restored power mode MAXN, was LOW")));
  EXPECT_THAT(Jdbg({"board", "restore"}), FailsWith({"cannot restore the power mode"}));
  ASSERT_OK(RemoveTree(flag));
  EXPECT_THAT(Jdbg({"board", "restore"}), Prints(HasSubstr("restored: power mode")));
  EXPECT_EQ(board_.State(), before_);
}

TEST_F(BoardSettings, WithoutTheServiceItRunsAndSaysWhatItCouldNotChange) {
  board_.Boot(GenerationNamed("Orin"));
  const Result result = Jdbg(Look({"run", "--display", "stop", "--clocks", "cpu"}));
  EXPECT_THAT(result, Prints("running\nY\n"));
  EXPECT_THAT(result.err,
              HasSubstr("left the display manager, CPU clock alone: the board's root service"));
}

TEST_F(BoardSettings, TheBoardWaitsForTheProgramWhenServeIsKilled) {
  Boot("Orin");
  const pid_t program = StartStubborn();
  kill(ParentOf(ParentOf(program)), SIGKILL);
  ExpectBackAfter(program);
}

TEST_F(BoardSettings, TheBoardWaitsForTheProgramWhenTheServiceIsKilled) {
  Boot("Orin");
  const pid_t program = StartStubborn();
  service_.reset();
  StartService();
  ExpectBackAfter(program);
  client_->Expect("error: the board's service ended");
  EXPECT_EQ(client_->Wait().code, 125);
}

TEST_F(BoardSettings, TheBoardWaitsForTheProgramWhenTheServiceIsStopped) {
  Boot("Orin");
  const pid_t program = StartStubborn();
  service_->Signal(SIGTERM);
  ExpectBackAfter(program);
  client_->Expect("error: the board's service was stopped");
  EXPECT_TRUE(service_->Wait().ok());
}

TEST_F(BoardSettings, TheServiceRemovesTheDraftOfAJournalThatAKillLeft) {
  Boot("Orin");
  board_.Put("var/lib/jdbg/journal.a1B2c3", "{");
  StartService();
  EXPECT_TRUE(Eventually([&] { return ListFolder(board_root() / "var/lib/jdbg").empty(); }));
}

TEST_F(BoardSettings, AnUpgradeOfTheServiceWaitsForTheHolder) {
  Boot("Orin");
  ASSERT_THAT(Jdbg({"board", "hold", "--display", "stop"}), ExitsWith(0));
  service_->Signal(SIGHUP);
  EXPECT_FALSE(service_->WaitFor(absl::Seconds(1)));
  ASSERT_THAT(Jdbg({"board", "restore"}), ExitsWith(0));
  EXPECT_TRUE(service_->Wait().ok());
  // A client that comes before the new one has started waits for it.
  Terminal early(JdbgCommand(Look({"run", "--display", "stop"})));
  absl::SleepFor(absl::Milliseconds(500));
  StartService();
  early.Expect("stopped\nY\n");
  EXPECT_EQ(early.Wait().code, 0);
}

}  // namespace
}  // namespace jdbg::test
