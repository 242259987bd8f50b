// Unattended capture on the virtual board, with real systemd.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/board/virtual_board.h"

namespace jdbg::test {
namespace {

class ArmedService : public VirtualBoard {
 protected:
  void SetUp() override {
    ASSERT_THAT(Jdbg(AddCommand("board")), ExitsWith(0));
    UseProject("tests/signals");
    ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
    ASSERT_THAT(
        OnBoard("sudo install $(find .jdbg/agent/deploys -name signals -type f) /opt/signals"),
        ExitsWith(0));
  }

  ~ArmedService() override { OnBoard("sudo rm -rf /etc/systemd/system/robot-* .config/systemd"); }

  void AddUnit(const std::string& name, const std::string& lines) const {
    ASSERT_THAT(OnBoard(absl::StrCat("printf '[Service]\n", lines,
                                     "\n' | sudo tee /etc/systemd/system/", name, ".service")),
                ExitsWith(0));
  }

  // Starts it with no agent on the board, and waits for its end.
  void RunUnattended(const std::string& systemctl, const std::string& name) const {
    OnBoard(absl::StrCat("pkill -f 'jdbg-agent [s]erve'; ", systemctl, " start --wait ", name));
  }

  std::string UnitFiles() const {
    return OnBoard(
               "find /etc/systemd/system .config/systemd /var/lib/jdbg-capture -name 'jdbg-board*' "
               "-o -printf '%p %m\\n' "
               "-type f -exec cksum {} + | sort")
        .out;
  }
};

TEST_F(ArmedService, ACrashAndAWatchdogKillOutliveAPowerCut) {
  AddUnit("robot-crash", "User=nobody\nProtectSystem=strict\nExecStart=/opt/signals plain");
  AddUnit("robot-hang", "WatchdogSec=20\nExecStart=/opt/signals deadlock");
  const std::string before = UnitFiles();
  for (const char* name : {"robot-crash", "robot-hang"})
    ASSERT_THAT(Jdbg({"capture", "enable", name}), Prints(HasSubstr("sudo systemctl restart")));
  EXPECT_THAT(OnBoard("systemctl is-active robot-crash"), ExitsWith(3, "inactive\n"));
  ASSERT_THAT(OnBoard("sync"), ExitsWith(0));
  RunUnattended("sudo systemctl", "robot-crash");
  RunUnattended("sudo systemctl", "robot-hang");
  EXPECT_THAT(OnBoard("systemctl show --value -p Result robot-crash robot-hang"),
              Prints(ContainsRegex("signal\n+watchdog")));
  LogOut();
  ASSERT_THAT(RunCommand({.arguments = {"env", "JDBG_DEV_CACHE=" + CachePath("").string(),
                                        SourcePath("tests/board/board.sh"), "cut-power",
                                        BuildPath("board")}}),
              ExitsWith(0));

  const Result list = Jdbg({"crashes"});
  EXPECT_THAT(list,
              Prints(ContainsRegex("watchdog.*robot-hang.service on arm: once.*SIGSEGV.* at " +
                                   MarkedLine("tests/signals/signals.cc", "fault") +
                                   "\n +robot-crash.service on arm: once")));
  EXPECT_THAT(Jdbg({"explain"}), Prints(ContainsRegex("// wait.*journal.*Watchdog timeout")));
  const std::string crash = list.out.substr(list.out.find("  SIGSEGV") - 8, 8);
  EXPECT_THAT(Jdbg({"explain", crash}), Prints(ContainsRegex("> [^\n]*// fault.*journal")));
  EXPECT_NE(OnBoard("sudo -u daemon ls /var/lib/jdbg-capture/robot-crash.service/records").code, 0);

  for (const char* name : {"robot-crash", "robot-hang"})
    EXPECT_THAT(Jdbg({"capture", "disable", name}), ExitsWith(0));
  EXPECT_EQ(UnitFiles(), before);
  EXPECT_THAT(Jdbg({"crashes"}), Prints(list.out));
}

TEST_F(ArmedService, AKillForLackOfMemoryIsRecordedAndTargetRemoveDisarms) {
  AddUnit("robot-hungry", "MemoryMax=40M\nExecStart=/usr/bin/tail /dev/zero");
  AddUnit(
      "robot-well",
      "Environment=LD_PRELOAD=libm.so.6\nExecStart=/bin/sh -c \"grep -q libm /proc/self/maps\"");
  ASSERT_THAT(OnBoard("mkdir -p .config/systemd/user && printf '[Service]\nExecStart=/opt/signals "
                      "abort\n' >.config/systemd/user/own.service"),
              ExitsWith(0));
  const std::string before = UnitFiles();
  for (const char* name : {"robot-hungry", "robot-well", "own"})
    ASSERT_THAT(Jdbg({"capture", "enable", name}), ExitsWith(0));
  RunUnattended("sudo systemctl", "robot-hungry");
  RunUnattended("systemctl --user", "own");
  EXPECT_THAT(
      Jdbg({"crashes"}),
      Prints(ContainsRegex("own.service on arm: once.*memory.*robot-hungry.service on arm: once")));

  EXPECT_THAT(OnBoard("sudo systemctl start --wait robot-well"), ExitsWith(0));
  EXPECT_THAT(OnBoard("sudo rm /var/lib/jdbg-capture/robot-well.service/*.so && sudo systemctl "
                      "start --wait robot-well"),
              ExitsWith(0));
  EXPECT_THAT(Jdbg({"capture", "enable", "robot-none"}), FailsWith({"there is no service"}));
  EXPECT_THAT(Jdbg({"target", "remove", "arm", "--force"}), ExitsWith(0));
  EXPECT_EQ(UnitFiles(), before);
  EXPECT_THAT(Jdbg({"crashes"}), Prints(HasSubstr("robot-hungry.service on arm (a copy here)")));
}

TEST_F(ArmedService, SlowALoopOf200StaysWithinTheQuota) {
  AddUnit("robot-loop", "ExecStart=/opt/signals plain\n[Unit]\nStartLimitIntervalSec=0");
  ASSERT_THAT(Jdbg({"capture", "enable", "robot-loop"}), ExitsWith(0));
  // In parts, since one command has a time limit.
  for (int part = 0; part < 10; ++part)
    OnBoard("sudo sh -c 'for i in $(seq 20); do systemctl start --wait robot-loop; done'");
  EXPECT_THAT(Jdbg({"crashes"}), Prints(HasSubstr("robot-loop.service on arm: 200 times")));
  EXPECT_THAT(OnBoard("ls /var/lib/jdbg-capture/*/records | wc -l"),
              Prints(ContainsRegex("^[3-8]\n")));
}

}  // namespace
}  // namespace jdbg::test
