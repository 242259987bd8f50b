// Each broken set-up has a finding of its own, and `debug` does not run through it.

#include "tests/support/serviced_board.h"

namespace jdbg::test {
namespace {

class Doctor : public ServicedBoard {
 protected:
  // Exit code 1, with a single error.
  static ::testing::Matcher<Result> Finds(const std::string& pattern) {
    return ExitsWith(1, AllOf(ContainsRegex("ERROR +" + pattern), HasSubstr(": 1 error,")));
  }

  // The made-up boards have no GPU to prove anything on.
  Doctor() {
    environment_["CUDACXX"] = WriteScript("bin/nvcc", "exit 1");
    environment_["PATH"] = At("bin").string() + ":" + environment_["PATH"];
  }

  void AddOverSsh(const std::string& complaint) {
    Write("state/targets/box.json",
          R"({"format_version": 1, "ssh": {"destination": "127.0.0.1", "port": 1},
                                        "architecture": "aarch64", "agent_home": "/a"})");
    if (!complaint.empty()) WriteScript("bin/ssh", "echo '" + complaint + "' >&2; exit 255");
  }
};

TEST_F(Doctor, ASoundBoardHasNoError) {
  Boot("Nano");
  AddCudaGdb();
  const Result result = Jdbg({"doctor"});
  EXPECT_THAT(result, Prints(ContainsRegex(
                          "ok +board +Jetson Nano.*ok +versions.*ok +device nodes.*"
                          "ok +desktop +jdbg stops it.*skipped +kernel breakpoint +it would stop "
                          "the desktop\n +To allow that.*0 errors")));
  EXPECT_THAT(Jdbg({"doctor", "--json"}), Prints(HasSubstr(R"("severity": "SEVERITY_OK")")));
  EXPECT_EQ(board_.State(), before_);
}

TEST_F(Doctor, TheReportTriesEachSettingAndLeavesNoTraceOrSecret) {
  Boot("Orin");
  AddCudaGdb();
  environment_["BOARD_PASSWORD"] = "tegra234";
  environment_["HOME"] = At("");
  const Result result = Jdbg({"doctor", "--report", "--power-mode", "MAXN"});
  EXPECT_THAT(result, Prints(ContainsRegex("warning +build here +.*nvcc.*ok +pinned clocks.*ok "
                                           "+power mode.*skipped +desktop stop.*ok +given back")));
  const std::string report = Read("work/jdbg-report.md");
  EXPECT_THAT(
      report,
      ContainsRegex("ok +given back.*Jetson Orin.*[$] jdbg board hold --clocks pin.*changed on"));
  EXPECT_THAT(report,
              AllOf(Not(HasSubstr("tegra234")), Not(HasSubstr(At("").parent_path().string()))));
  EXPECT_EQ(board_.State(), before_);
}

TEST_F(Doctor, TheReportTriesTheCpuSideWhereThereIsNoGpu) {
  board_.Put("tmp/.keep", "");
  EXPECT_THAT(Jdbg({"doctor", "--report", "r.md"}),
              Prints(ContainsRegex("ok +build there.*ok +build here.*ok +run .*ok +CPU crash.*ok "
                                   "+breakpoint.*ok +test suite.*skipped +GPU fault")));
  EXPECT_THAT(Shell("ls -A . ../state/local/deploys; ls ../state/crashes"),
              ExitsWith(2, ".:\nr.md\n\n../state/local/deploys:\n"));

  AddOverSsh("ssh: connect to host 10.1.2.3 port 22: No route to host");
  EXPECT_THAT(Jdbg({"doctor", "--report", "r.md"}), ExitsWith(1));
  EXPECT_THAT(Read("work/r.md"), HasSubstr("host ADDRESS port 22: No route"));
}

TEST_F(Doctor, TellsTheStepsOfTheLinkApart) {
  AddOverSsh("");
  EXPECT_THAT(Jdbg({"doctor"}), AllOf(Finds("link port .*Connection refused\n.*sshd runs there"),
                                      ExitsWith(1, ContainsRegex("ok +link route"))));
  // These would take a name server, a dead network and a second host key.
  for (const auto& [complaint, check] :
       {std::pair{"ssh: Could not resolve hostname box: Name or service not known", "link name"},
        {"ssh: connect to host box port 22: No route to host", "link route"},
        {"Host key verification failed.", "link host key"},
        {"dev@box: Permission denied (publickey).", "link login"}}) {
    AddOverSsh(complaint);
    EXPECT_THAT(Jdbg({"doctor"}), Finds(check));
  }
}

TEST_F(Doctor, NamesTheLibraryThatTheHostsCudaGdbLacks) {
  Write("work/lacking.c", "int main() {}");
  ASSERT_THAT(Shell("cc -shared -x c /dev/null -o libtinfo.so.55 && cc lacking.c -o "
                    "../bin/cuda-gdb -Wl,--no-as-needed -L. -l:libtinfo.so.55"),
              ExitsWith(0));
  ASSERT_THAT(
      Jdbg({"target", "add", "box", "--via", "env PATH=/usr/bin:/bin", "--agent-home", At("box")}),
      ExitsWith(0));
  EXPECT_THAT(Jdbg({"doctor"}).out,
              ContainsRegex("warning +host cuda-gdb .* cannot start: libtinfo.so.55 is missing"));
  EXPECT_THAT(Batch({Subject()}, {"run"}), Prints(HasSubstr("hello 14")));
}

TEST_F(Doctor, FindsADesktopThatCannotBeStopped) {
  board_.Boot(GenerationNamed("Nano"));
  board_.Put("tmp/.keep", "");
  AddCudaGdb();
  EXPECT_THAT(Jdbg({"doctor"}), Finds("desktop .* without its root service\n.*--fix"));
}

TEST_F(Doctor, FindsThatItRunsOnTheDesktop) {
  Boot("Nano");
  AddCudaGdb();
  board_.Put("proc/sys/kernel/random/boot_id", Read("/proc/sys/kernel/random/boot_id"));
  environment_["XDG_SESSION_TYPE"] = "x11";
  EXPECT_THAT(Jdbg({"doctor"}), Finds("desktop .* runs on that desktop\n.*text console"));
  // sudo drops the variable, and the desktop is still the caller's.
  EXPECT_THAT(Shell("env -u XDG_SESSION_TYPE jdbg debug --batch --ex run :/bin/true; exit"),
              FailsWith({"desktop that it would stop", "--display keep"}));
  EXPECT_EQ(board_.State(), before_);
}

TEST_F(Doctor, AMissingBackEndIsNeverAPass) {
  Boot("Orin");
  AddCudaGdb();
  board_.Put("usr/lib/aarch64-linux-gnu/libcuda.so.1", "libcudadebugger.so.1");
  EXPECT_THAT(Jdbg({"doctor"}), Finds("debugger back end .*\n.*nvidia-l4t-cudadebuggingsupport"));
  EXPECT_THAT(Batch({Subject()}, {"run"}),
              FailsWith({"nvidia-l4t-cudadebuggingsupport", "--debugger gdb"}));
  EXPECT_THAT(Batch({Subject(), "--debugger", "gdb"}, {"run"}), ExitsWith(0));

  board_.Put("usr/lib/aarch64-linux-gnu/tegra/libcudadebugger.so.1", "");
  EXPECT_THAT(Batch({Subject(), "--env", "LD_LIBRARY_PATH=/mine", "--", "show", "$LD_LIBRARY_PATH"},
                    {"run"}),
              Prints(HasSubstr("[/mine:/usr/lib/aarch64-linux-gnu/tegra]")));
}

TEST_F(Doctor, AComplaintOfTheDebuggerFailsTheCommand) {
  const Result result = Batch({Subject(), "--debugger", "gdb", "--", "show",
                               "All CUDA devices are used for display and cannot be used"},
                              {"run"});
  EXPECT_EQ(result.code, 1);
  EXPECT_THAT(result.err, HasSubstr("--display stop"));
}

TEST_F(Doctor, FindsADebuggerThatCrashesOrDoesNotFit) {
  Boot("Orin");
  AddCudaGdb();
  EXPECT_THAT(Jdbg({"doctor"}),
              Prints(ContainsRegex("warning +versions .* 12.6.* 10.2.*cuda-gdb-12-6")));
  WriteScript("bin/cuda-gdb", "kill -SEGV $$");
  EXPECT_THAT(Jdbg({"doctor"}), AllOf(Finds("debugger .* only plain gdb"),
                                      ExitsWith(1, HasSubstr("cuda-gdb was killed by SIGSEGV"))));
}

TEST_F(Doctor, FindsAPowerModeThatTakesAReboot) {
  Boot("Orin");
  AddCudaGdb();
  Write("work/jdbg.toml", "[board]\npower_mode = 'GATED'");
  EXPECT_THAT(Jdbg({"doctor"}), Finds("power mode .* takes a reboot"));
}

TEST_F(Doctor, FixesOnlyAfterAsking) {
  ASSERT_THAT(Jdbg({"target", "add", "box", "--via", "env", "--agent-home", At("box")}),
              ExitsWith(0));
  const Path agent = At("box/bin/jdbg-agent");
  ASSERT_OK(RemoveTree(agent));
  EXPECT_THAT(Jdbg({"doctor"}), Finds("agent +the agent is no longer on"));
  EXPECT_THAT(Jdbg({"doctor", "--fix"}).err, HasSubstr("add --yes"));
  for (const bool agrees : {false, true}) {
    Terminal terminal(JdbgCommand({"doctor", "--fix"}));
    terminal.Expect(R"(install this jdbg's agent\? \[y/N\] )");
    terminal.Type(agrees ? "y\r" : "\r");
    terminal.Wait();
    EXPECT_EQ(IsFile(agent), agrees);
  }
}

}  // namespace
}  // namespace jdbg::test
