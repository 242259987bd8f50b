// The root service on the virtual board, with real systemd, sudo and lightdm.

#include <csignal>

#include "absl/strings/str_cat.h"
#include "tests/board/virtual_board.h"

namespace jdbg::test {
namespace {

constexpr absl::Duration kBoardTimeout = absl::Minutes(4);
constexpr const char* kJournal = "/var/lib/jdbg/journal";

class Control : public VirtualBoard {
 protected:
  // A user who has never seen jdbg, and whose sudo wants a password.
  void AddFreshUser(const std::string& name) {
    ASSERT_THAT(
        OnBoard(absl::StrCat("u=", name,
                             "; sudo useradd -m -s /bin/bash -G sudo $u && echo $u:secret | "
                             "sudo chpasswd && sudo install -D -m 644 .ssh/authorized_keys "
                             "/home/$u/.ssh/authorized_keys")),
        ExitsWith(0));
  }

  void TypeWithPassword(const Words& arguments, const std::string& outcome) {
    Terminal terminal(JdbgCommand(arguments));
    terminal.Expect("sudo password on 'arm'.*: ");
    terminal.Type("secret\r");
    terminal.Expect(outcome);
    EXPECT_EQ(terminal.Wait().code, 0);
  }

  // Starts a debugger with the desktop stopped, and returns the program's process id.
  std::string StartSession() {
    client_.emplace(JdbgCommand({"debug", "--display", "stop", "--grace", "1", "--batch", "--ex",
                                 "run", ":/bin/sh", "--", "-c", "echo pid $$; read line"}));
    client_->Expect("changed on 'arm': display manager stopped");
    std::string program = client_->Expect(R"(pid (\d+)\n)");
    EXPECT_THAT(OnBoard("systemctl is-active lightdm; pgrep -x Xorg"), ExitsWith(1, "inactive\n"));
    return program;
  }

  void ExpectDesktopBack() {
    const std::string check =
        absl::StrCat("systemctl is-active lightdm && pgrep -x Xorg && ! test -e ", kJournal,
                     " && ! pgrep -x 'gdb|jdbg-keeper'");
    EXPECT_TRUE(Eventually([&] { return OnBoard(check).code == 0; }, kBoardTimeout))
        << OnBoard(check);
  }

  std::optional<Terminal> client_;
};

TEST_F(Control, LightdmIsBackHoweverTheSessionEnds) {
  AddFreshUser("fresh");
  TypeWithPassword(AddCommand("fresh@board"), "Settings +can be changed");
  ExpectDesktopBack();

  StartSession();
  client_->Type("\r");
  client_->Expect("restored on 'arm': display manager");
  EXPECT_EQ(client_->Wait().code, 0);
  ExpectDesktopBack();

  StartSession();
  kill(client_->pid(), SIGKILL);
  ExpectDesktopBack();

  StartSession();
  CutLink("fresh");
  client_->Expect("error: the link to 'arm' was lost");
  EXPECT_EQ(client_->Wait().code, 125);
  RestoreLink();
  ExpectDesktopBack();

  for (const auto& [killer, complaint] :
       {std::pair{"pkill -KILL -u fresh -x gdb", "gdb was killed by SIGKILL"},
        {"pkill -KILL -u fresh -f 'jdbg-agent serve'", "the link to 'arm' was lost"},
        {"systemctl kill --signal=KILL jdbg-board", "the board's service ended"}}) {
    SCOPED_TRACE(killer);
    StartSession();
    ASSERT_THAT(OnBoard(absl::StrCat("sudo ", killer)), ExitsWith(0));
    client_->Expect(complaint);
    EXPECT_EQ(client_->Wait().code, 125);
    ExpectDesktopBack();
  }
  TypeWithPassword({"target", "remove", "arm"}, "Removed");
}

TEST_F(Control, AServiceWithAWatchdogSurvivesAttachAndDetach) {
  ASSERT_THAT(Jdbg(AddCommand("board")), Prints(HasSubstr("can be changed")));
  // It reports each second, and is given ten.
  ASSERT_THAT(
      OnBoard("sudo systemd-run -u beat --uid dev -p WatchdogSec=10 -p NotifyAccess=all sh -c "
              "'while :; do systemd-notify WATCHDOG=1; sleep 1; done'"),
      ExitsWith(0));
  const std::string state =
      "systemctl show -p MainPID,ActiveState beat; systemctl show -p ServiceWatchdogs";
  const std::string before = OnBoard(state).out;
  ASSERT_THAT(before, ContainsRegex("ActiveState=active\n.*ServiceWatchdogs=yes"));
  EXPECT_THAT(Jdbg({"ps", "beat"}), Prints(ContainsRegex(" dev .*\\[beat.service\\]")));
  EXPECT_THAT(
      Jdbg({"attach", "beat.service", "--batch"}),
      FailsWith({"systemd kills beat.service if it is paused for 10s", "--service-watchdog off"}));
  EXPECT_THAT(Jdbg({"attach", "1", "--batch"}), FailsWith({"belongs to another user", "sudo -n"}));

  const Result session = Jdbg({"attach", "beat.service", "--service-watchdog", "off", "--batch",
                               "--ex", "shell sleep 13", "--ex", "info inferiors"});
  EXPECT_THAT(session, Prints(HasSubstr("process ")));
  EXPECT_THAT(session.err, ContainsRegex("changed on 'arm': service watchdogs off.*restored"));
  EXPECT_THAT(OnBoard("sleep 3; " + state), Prints(before));
  EXPECT_THAT(OnBoard("sudo journalctl -u beat; sudo systemctl stop beat"),
              Prints(HasSubstr("Ignoring watchdog timeout")));
}

TEST_F(Control, SlowTheChildOfAServiceWithAWatchdogIsGuardedToo) {
  ASSERT_THAT(Jdbg(AddCommand("board")), ExitsWith(0));
  // WATCHDOG_PID names the wrapper, but its child is the one that reports.
  ASSERT_THAT(
      OnBoard("sudo systemd-run -u wrapped --uid dev -p WatchdogSec=10 -p NotifyAccess=all sh -c "
              "'while :; do systemd-notify WATCHDOG=1; sleep 1; done & wait'"),
      ExitsWith(0));
  const Result found = OnBoard(
      "sleep 13; systemctl -q is-active wrapped && "
      "printf %s $(pgrep -P $(systemctl show --value -p MainPID wrapped))");
  ASSERT_THAT(found, Prints(ContainsRegex("^[0-9]+$")));
  EXPECT_THAT(Jdbg({"attach", found.out, "--batch"}),
              FailsWith({"systemd kills wrapped.service if it is paused for 10s"}));

  // The danger is real.
  EXPECT_THAT(OnBoard("kill -STOP " + found.out +
                      "; while systemctl -q is-active wrapped; do sleep 1; done; "
                      "systemctl show -p Result wrapped"),
              Prints("Result=watchdog\n"));
  OnBoard("sudo systemctl stop wrapped; sudo systemctl reset-failed wrapped");
}

TEST_F(Control, SlowAUsersOwnServiceIsFoundByItsName) {
  ASSERT_THAT(Jdbg(AddCommand("board")), ExitsWith(0));
  ASSERT_THAT(OnBoard("systemd-run --user -u mine sleep 600"), ExitsWith(0));
  EXPECT_THAT(Jdbg({"attach", "mine.service", "--batch", "--ex", "info proc cmdline"}),
              Prints(HasSubstr("sleep 600")));
  EXPECT_THAT(OnBoard("systemctl --user is-active mine && systemctl --user stop mine"),
              Prints("active\n"));
}

class Rebooting : public Control {
 protected:
  // A boot then leaves lightdm stopped, so that only the journal can bring it back.
  void StartOnABoardThatBootsToText() {
    ASSERT_THAT(Jdbg(AddCommand("board")), Prints(HasSubstr("can be changed")));
    ASSERT_THAT(OnBoard("sudo systemctl set-default multi-user.target && sync"), ExitsWith(0));
    StartSession();
  }

  void ExpectDesktopBackAfterBoot() {
    client_->Wait();
    ExpectDesktopBack();
    EXPECT_THAT(
        OnBoard("sudo systemctl set-default graphical.target; sudo journalctl -b -u jdbg-board"),
        Prints(HasSubstr("undid: display manager stopped")));
  }
};

TEST_F(Rebooting, AfterAPowerCutLightdmIsBackAndADeployIsWhole) {
  StartOnABoardThatBootsToText();
  LogOut();
  // The second may not have reached the disk.
  for (const char mark : {'1', '2'}) {
    for (const char* name : {"a", "b"})
      Write(Path("work/data") / name, std::string(3'000'000, mark));
    ASSERT_THAT(Jdbg({"deploy", "data"}), ExitsWith(0));
  }
  ASSERT_THAT(RunCommand({.arguments = {"env", "JDBG_DEV_CACHE=" + CachePath("").string(),
                                        SourcePath("tests/board/board.sh"), "cut-power",
                                        BuildPath("board")}}),
              ExitsWith(0));
  ExpectDesktopBackAfterBoot();
  EXPECT_THAT(Jdbg({"run", "--cwd", ".jdbg/agent/deploys/default/tree/data", ":/bin/sh", "--", "-c",
                    "cat a b | wc -c; cat a b | tr -s 12"}),
              Prints(ContainsRegex("^6000000\n[12]$")));
}

// systemd starts nothing while it shuts down, so this too is left to the next boot.
TEST_F(Rebooting, SlowLightdmIsBackAfterAnOrderlyReboot) {
  StartOnABoardThatBootsToText();
  const std::string boot = "cat /proc/sys/kernel/random/boot_id";
  const std::string before = OnBoard(boot).out;
  OnBoard("sudo systemctl reboot");
  ASSERT_TRUE(Eventually(
      [&] {
        const Result now = OnBoard(boot);
        return now.code == 0 && now.out != before;
      },
      2 * kBoardTimeout));
  ExpectDesktopBackAfterBoot();
}

TEST_F(Control, TrustsOnlyTheGroupAndRemoveUndoesAll) {
  const std::string traces =
      "getent group jdbg; sudo find /etc/systemd /usr/local /var/lib /run -name '*jdbg*' ! -path "
      "'/run/systemd/*'; "
      "pgrep -u root jdbg";
  ASSERT_THAT(OnBoard(traces), ExitsWith(1, ""));
  ASSERT_THAT(Jdbg(AddCommand("board")), Prints(HasSubstr("can be changed")));
  LogOut();
  const std::string rights = "grep -E '^(Uid|Gid|Groups|Cap...):' /proc/self/status";
  EXPECT_EQ(Jdbg({"run", "--display", "stop", ":/bin/sh", "--", "-c", rights}).out,
            OnBoard(rights).out);

  // A user without sudo gets an agent, and nothing of the service or of dev's agent.
  ASSERT_THAT(OnBoard("chmod go+rx . .jdbg .jdbg/agent .jdbg/agent/run"), ExitsWith(0));
  const Result added = Jdbg({"target", "add", "outsider", "guest@board", "-F", At("ssh_config")});
  EXPECT_THAT(added, Prints(HasSubstr("cannot be changed")));
  EXPECT_THAT(added.err, HasSubstr("cannot install the root service"));
  ASSERT_THAT(Jdbg({"board", "hold", "-t", "arm"}), ExitsWith(0));
  const auto as_outsider = [&](Words words) {
    words.insert(words.begin(), {"-t", "outsider"});
    return Jdbg(words);
  };
  const Result attempt =
      as_outsider({"run", "--display", "stop", ":/bin/systemctl", "--", "is-active", "lightdm"});
  EXPECT_THAT(attempt, Prints("active\n"));
  EXPECT_THAT(attempt.err,
              HasSubstr("left the display manager alone: this login is not in group jdbg"));
  EXPECT_THAT(as_outsider({"board", "restore", "--force"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"board", "status", "-t", "arm"}), Prints(HasSubstr("(hold)")));
  EXPECT_THAT(
      as_outsider({"run", ":/bin/sh", "--", "-c",
                   "~/.jdbg/agent/bin/jdbg-agent stdio --home /home/dev/.jdbg/agent 2>&1; "
                   "stat /home/dev/.jdbg/agent/run/*/socket /run/jdbg/board.sock 2>/dev/null"}),
      ExitsWith(1, ContainsRegex("^jdbg-agent: [^\n]* belongs to another user[^\n]*\n$")));
  EXPECT_THAT(Jdbg({"target", "remove", "outsider"}), ExitsWith(0));
  // Nor does root leave a server where a user could reach it.
  EXPECT_THAT(OnBoard("sudo .jdbg/agent/bin/jdbg-agent stdio --home .jdbg/agent </dev/null 2>&1"),
              ExitsWith(1, HasSubstr("belongs to another user")));
  // A login that has lost a group does not get it back through the agent of an earlier one.
  EXPECT_THAT(
      OnBoard(
          "sudo setpriv --reuid=dev --regid=dev --clear-groups .jdbg/agent/bin/jdbg-agent stdio "
          "--home .jdbg/agent </dev/null 2>&1"),
      ExitsWith(1, HasSubstr("more rights than this login")));

  ASSERT_THAT(Jdbg({"board", "hold", "--display", "stop"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"target", "remove", "arm", "--force"}), ExitsWith(0));
  EXPECT_THAT(OnBoard(traces), ExitsWith(1, ""));
  ExpectDesktopBack();
}

TEST_F(Control, AddOpensTheGpusGroupAndTheKernelsLog) {
  AddFreshUser("stock");
  ASSERT_THAT(
      OnBoard("sudo sh -ec 'sysctl kernel.dmesg_restrict=1; groupadd gpudebug; "
              "mknod -m 660 /dev/nvhost-dbg-gpu c 1 3; chgrp gpudebug /dev/nvhost-dbg-gpu'"),
      ExitsWith(0));
  TypeWithPassword(AddCommand("stock@board"), "to group gpudebug");
  Terminal client(JdbgCommand({"run", ":/bin/sh", "--", "-c", "cat /dev/kmsg; id -Gn; read -r _"}));
  client.Expect("(?s)not permitted.*gpudebug");
  EXPECT_THAT(OnBoard("sudo rm /dev/nvhost-dbg-gpu; echo 'nvgpu: error notifier set to 8 for ch "
                      "507' | sudo tee /dev/kmsg"),
              ExitsWith(0));
  client.Type("\r");
  client.Expect("error notifier set to 8");
  EXPECT_EQ(client.Wait().code, 123);
  TypeWithPassword({"target", "remove", "arm"}, "Removed");
}

TEST_F(Control, AStepOfTheClockCausesNoTimeoutAndHidesNoEdit) {
  ASSERT_THAT(Jdbg(AddCommand("board", {"--no-root"})), ExitsWith(0));
  Write("work/steps/calibration", "0");
  WriteScript(
      "work/steps/tune",
      "sudo date -s '+1 day'; sleep 1; sudo date -s '-2 days'; printf 9 >steps/calibration");
  ASSERT_THAT(Jdbg({"deploy", "steps"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "tune", "--timeout", "600"}), ExitsWith(0));
  WriteScript("work/steps/tune", "cat steps/calibration; sudo date -s '+1 day' >/dev/null");
  const Result result = Jdbg({"run", "tune"});
  EXPECT_THAT(result, Prints("9"));
  EXPECT_THAT(result.err, HasSubstr("calibration was changed on the board"));
}

TEST_F(Control, DoctorFixesANanoWhoseDesktopItThenStops) {
  AddFreshUser("owner");
  // The Tegra hardware, made up: its name in the device tree, and its device nodes.
  ASSERT_THAT(OnBoard("printf 'nvidia,jetson-nano\\0nvidia,tegra210\\0' >/tmp/nano && sudo sh -ec '"
                      "mount --bind /tmp/nano /proc/device-tree/compatible; groupadd debug; "
                      "mknod -m 660 /dev/nvmap c 1 3; chgrp video /dev/nvmap; "
                      "mknod -m 660 /dev/nvhost-dbg-gpu c 1 3; chgrp debug /dev/nvhost-dbg-gpu'"),
              ExitsWith(0));
  ASSERT_THAT(Jdbg(AddCommand("owner@board", {"--no-root"})), Prints(HasSubstr("Jetson Nano")));
  Terminal doctor(JdbgCommand({"doctor", "--fix", "--yes"}));
  for (const char* finding :
       {"ok +link login",
        "ERROR +device nodes +user owner cannot open /dev/nvmap.* not in group video",
        "ERROR +device nodes +user owner cannot open /dev/nvhost-dbg-gpu.* not in group debug",
        "warning +root service", "ERROR +desktop", "sudo password"}) {
    doctor.Expect(finding);
  }
  doctor.Type("wrong\r");
  doctor.Expect("sudo password");
  doctor.Type("secret\r");
  for (const char* finding :
       {"checking again", "ok +device nodes", "ok +root service", "ok +desktop +jdbg stops it"}) {
    doctor.Expect(finding);
  }
  doctor.Wait();

  // No flag asks for this: the GPU needs it.
  EXPECT_THAT(
      Jdbg({"board", "hold", "--", "jdbg", "run", ":/bin/systemctl", "--", "is-active", "lightdm"}),
      ExitsWith(3, "inactive\n"));
  ExpectDesktopBack();

  // A login with what lightdm gives to its own sessions is one on the desktop.
  const std::string copy =
      "sudo grep -z ^XDG_SESSION_TYPE= /proc/$(pgrep -f /usr/sbin/lightdm-gtk-greete[r])/environ";
  ASSERT_TRUE(Eventually([&] { return OnBoard(copy).code == 0; }, kBoardTimeout));
  ASSERT_THAT(OnBoard("echo export $(" + copy + " | tr -d '\\0') | sudo tee /home/owner/.bashrc"),
              ExitsWith(0));
  const std::string server = OnBoard("pgrep -x Xorg").out;
  EXPECT_THAT(Jdbg({"board", "hold"}), FailsWith({"desktop that it would stop", "text console"}));
  EXPECT_EQ(OnBoard("pgrep -x Xorg").out, server);

  TypeWithPassword({"target", "remove", "arm"}, "Removed");
  EXPECT_THAT(
      OnBoard("sudo umount /proc/device-tree/compatible && sudo rm /dev/nvmap /dev/nvhost-dbg-gpu"),
      ExitsWith(0));
}

}  // namespace
}  // namespace jdbg::test
