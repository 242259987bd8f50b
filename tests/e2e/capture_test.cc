// Programs that jdbg did not start, with only the variable of `capture enable --no-systemd`.
// tests/board/capture_test.cc has the part that needs systemd.

#include <csignal>

#include "absl/strings/str_cat.h"
#include "tests/support/stand_in_driver.h"

namespace jdbg::test {
namespace {

class Capture : public StandInDriver {
 protected:
  void Enable(Words more = {}) const {
    more.insert(more.begin(), {"capture", "enable", "camera", "--no-systemd"});
    ASSERT_THAT(Jdbg(more), Prints(HasSubstr(preload_)));
    ASSERT_THAT(Shell("jdbg-agent stop --home $JDBG_HOME/local"), ExitsWith(0));
  }

  Result Start(const std::string& line) const {
    return Shell(absl::StrCat("ulimit -c 0; ", preload_, " ", line, "; exit $?"));
  }

  v1::CrashReport Crashes() const {
    const Result result = Jdbg({"crashes", "--json"});
    v1::CrashReport report;
    EXPECT_TRUE(result.code == 0 && ParseJson(result.out, report)) << result;
    return report;
  }

  const Path armed_ = home() / "local/capture/camera";
  const std::string preload_ =
      "LD_PRELOAD=" + (armed_ / "jdbg-recorder.before-libasan.so").string();
  const std::string signals_ = BuildPath("tests/signals/signals");
  const std::string fault_ = MarkedLine("tests/signals/signals.cc", "fault");
};

TEST_F(Capture, ACrashHasItsLineAndEndsAsItWouldHave) {
  Enable();
  for (const auto& [way, code] : {std::pair{"plain", 139},
                                  {"_exit", 0},
                                  {"abort", 134},
                                  {"child", 0},
                                  {"descriptors", 139}}) {
    SCOPED_TRACE(way);
    EXPECT_EQ(Start(signals_ + " " + way).code, code);
    EXPECT_THAT(Jdbg({"crashes"}),
                Prints(AllOf(HasSubstr(fault_), HasSubstr("camera on local: once"))));
    EXPECT_THAT(Jdbg({"explain"}), Prints(ContainsRegex("> [^\n]*// fault.*Service +camera")));
    EXPECT_THAT(Jdbg({"crashes", "--remove-all"}), Prints(HasSubstr("Removed")));
    EXPECT_THAT(Crashes().groups(), IsEmpty());
  }
}

TEST_F(Capture, AHealthyProgramLeavesNothing) {
  Enable();
  for (const char* way : {" jump", " on-demand", " vfork", " actions"}) {
    const Result bare = Shell(signals_ + way);
    EXPECT_THAT(Start(signals_ + way), ExitsWith(bare.code, bare.out)) << way;
  }
  EXPECT_THAT(Crashes().groups(), IsEmpty());
  EXPECT_THAT(ListFolder(armed_ / "spool"), IsEmpty());
}

TEST_F(Capture, AWrappersEchoIsNoSecondCrash) {
  Enable();
  EXPECT_EQ(Start("timeout 60 " + signals_ + " plain").code, 139);
  EXPECT_THAT(Jdbg({"crashes"}),
              Prints(ContainsRegex("^[^\n]*" + fault_ + "\n[^\n]*once[^\n]*\n$")));
}

TEST_F(Capture, LinesOfAScriptAreToldApart) {
  Enable();
  Write("work/a.py",
        "import ctypes, sys\nif sys.argv[1] == 'a': ctypes.string_at(1)\nctypes.string_at(1)\n");
  for (const char* way : {"a", "b", "a", "a"}) Start(std::string("/usr/bin/python3 a.py ") + way);
  EXPECT_THAT(Jdbg({"crashes"}), Prints(ContainsRegex("a.py:2.*3 times.*a.py:3.*once")));
}

TEST_F(Capture, OtherThreadsStopAndASanitizerKeepsItsExitCode) {
  Enable();
  Write("work/a.cc", R"(#include <thread>
#include <unistd.h>
int main() {
  std::thread([] { while (usleep(200'000) == 0) write(1, "on", 2); }).detach();
  return *(volatile int*)1;
})");
  ASSERT_THAT(Shell("g++ -g -o plain a.cc && g++ -g -fsanitize=address -o checked a.cc"),
              ExitsWith(0));
  // Another record is being written, for two seconds.
  EXPECT_THAT(
      Shell(absl::StrCat("exec 9<", armed_.string(), "/spool; flock 9; { sleep 2; flock -u 9; } & ",
                         preload_, " ./plain; exit $?")),
      ExitsWith(139, ContainsRegex("^(on){0,5}$")));
  EXPECT_EQ(Start("ASAN_OPTIONS= ./checked").code, 1);
  ASSERT_THAT(Shell("touch -d '1 hour' a.cc && touch -d tomorrow checked"), ExitsWith(0));
  EXPECT_THAT(Jdbg({"explain"}), Prints(ContainsRegex("a.cc:5.*changed after the build.*checked")));
}

TEST_F(Capture, AnEntryOpensInTheDebugger) {
  Enable();
  Start(signals_ + " plain");
  Start(signals_ + " null-call");
  const v1::CrashReport report = Crashes();
  ASSERT_EQ(report.groups_size(), 2);
  EXPECT_THAT(Batch({"--core", report.groups(1).id()}, {"bt"}), Prints(HasSubstr(fault_)));
  EXPECT_THAT(Batch({"--core"}, {"bt"}), Prints(HasSubstr("CallNothing")));
  EXPECT_THAT(Jdbg({"crashes", "--remove", report.groups(0).id()}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"explain", report.groups(0).id()}), FailsWith({"there is no crash"}));
  EXPECT_EQ(Crashes().groups_size(), 1);
}

TEST_F(Capture, AGpuFaultHasItsKernelsLineAndItsLaunch) {
  ASSERT_THAT(
      Shell(absl::StrCat("PATH=$PATH:/usr/local/cuda/bin; ${CUDACXX:-nvcc} -o app -O3 -g ",
                         SourcePath("tests/data/faults/one_thread_write.cu").string(),
                         " -cudart none --cudadevrt none -lcudart -L", DriverFolder().string())),
      ExitsWith(0));
  const std::string faulting =
      absl::StrCat("FAKE_CUDA_FAULT=1 FAKE_CUDA_ADDRESS=0x7fa52de00000 LD_LIBRARY_PATH=",
                   DriverFolder().string(),
                   " FAKE_CUDA_DUMP=", UnpackDump("one_thread_write.lineinfo"), " ./app");
  Enable();
  EXPECT_EQ(Start(faulting).code, 134);
  EXPECT_THAT(Jdbg({"crashes"}), Prints(ContainsRegex("in scatter.* at one_thread_write.cu:")));
  EXPECT_THAT(Jdbg({"explain"}),
              Prints(ContainsRegex("GPU fault.*launch 1\n.*> +13 . +scatter<<<")));
  ASSERT_THAT(Jdbg({"crashes", "--remove-all"}), ExitsWith(0));

  Enable({"--dump", "off"});
  EXPECT_NE(Start(faulting).code, 134);
  EXPECT_THAT(Jdbg({"explain"}), Prints(ContainsRegex("GPU fault.*one_thread_write.cu:13")));
}

TEST_F(Capture, ALoopKeepsTheFirstTheLatestAndACount) {
  Enable();
  Start(signals_ + " plain");
  const std::string first = Crashes().groups(0).id();
  Shell(
      absl::StrCat("ulimit -c 0; for i in {2..200}; do ", preload_, " ", signals_, " plain; done"));
  const v1::CrashReport report = Crashes();
  ASSERT_EQ(report.groups_size(), 1);
  EXPECT_EQ(report.groups(0).count(), 200);
  ASSERT_EQ(report.groups(0).records_size(), 2);
  EXPECT_EQ(report.groups(0).records(1).id(), first);
  EXPECT_TRUE(report.groups(0).records(1).has_dump());
  EXPECT_LE(ListFolder(armed_ / "records").size(), 5);
  EXPECT_THAT(ListFolder(armed_ / "spool"), IsEmpty());
  // A copy on this machine does not count twice.
  EXPECT_THAT(Jdbg({"explain", report.groups(0).records(0).id()}), Prints(HasSubstr(fault_)));
  EXPECT_EQ(Crashes().groups(0).count(), 200);
  // Nor when the board has dropped its record.
  Start(signals_ + " plain");
  EXPECT_EQ(Crashes().groups(0).count(), 201);
}

TEST_F(Capture, ABoardThatDoesNotAnswerIsNoEmptyList) {
  const Path via = WriteScript("via", "test ! -e " + At("down").string() + R"( && exec "$@")");
  ASSERT_THAT(Jdbg({"target", "add", "far", "--no-root", "--agent-home", At("far"), "--via", via}),
              ExitsWith(0));
  Write("down", "");
  EXPECT_THAT(Jdbg({"crashes", "-t", "far,local"}), FailsWith({"on far were not listed"}));
  EXPECT_THAT(Jdbg({"crashes", "--remove-all"}), FailsWith({"on far were not removed"}));
}

TEST_F(Capture, RemovingATargetLosesNoRecord) {
  const Words add = {"target",       "add",     "far",   "--no-root",
                     "--agent-home", At("far"), "--via", "env"};
  ASSERT_THAT(Jdbg(add), ExitsWith(0));
  ASSERT_THAT(Jdbg({"capture", "enable", "camera", "--no-systemd"}), ExitsWith(0));
  Shell(absl::StrCat("LD_PRELOAD=", At("far/capture/camera").string(),
                     "/jdbg-recorder.before-libasan.so ", signals_, " plain; true"));
  ASSERT_THAT(Jdbg({"capture", "disable", "camera"}), ExitsWith(0));

  // The board answers, but its agent does not.
  ASSERT_THAT(Shell("cd ../far && bin/jdbg-agent stop --home $PWD && rm bin/jdbg-agent"),
              ExitsWith(0));
  EXPECT_THAT(Jdbg({"target", "remove", "far"}).err, HasSubstr("crash records stay on the board"));

  // There is no room for them here.
  ASSERT_THAT(Jdbg(add), ExitsWith(0));
  ASSERT_THAT(Shell("touch $JDBG_HOME/crashes"), ExitsWith(0));
  EXPECT_THAT(Jdbg({"target", "remove", "far", "--force"}).err,
              HasSubstr("crash records stay on the board"));
  ASSERT_THAT(Shell("rm $JDBG_HOME/crashes"), ExitsWith(0));

  ASSERT_THAT(Jdbg(add), ExitsWith(0));
  EXPECT_THAT(Jdbg({"target", "remove", "far"}).err, HasSubstr("saved 1 crash record"));
  EXPECT_FALSE(IsFolder(At("far/dumps")));
  EXPECT_THAT(Jdbg({"crashes"}), Prints(HasSubstr(fault_)));
}

TEST_F(Capture, WithNoTargetChosenThisMachineIsAskedToo) {
  Enable();
  Start(signals_ + " plain");
  for (const char* name : {"a", "b"}) {
    ASSERT_THAT(
        Jdbg({"target", "add", name, "--no-root", "--agent-home", At(name), "--via", "env"}),
        ExitsWith(0));
  }
  EXPECT_THAT(Jdbg({"crashes"}), Prints(HasSubstr("camera on local: once")));
}

TEST_F(Capture, ADamagedFolderDoesNotChangeTheProgram) {
  for (const char* damage : {"rm jdbg-agent", "echo x >jdbg-agent", "rm -r spool", "rm -r records",
                             "echo x >capture.json", "rm dump-variables", "rm *.so"}) {
    SCOPED_TRACE(damage);
    Enable();
    ASSERT_THAT(Shell(absl::StrCat("cd ", armed_.string(), " && ", damage)), ExitsWith(0));
    EXPECT_THAT(Start(signals_ + " jump"), Prints("deep\n"));
    EXPECT_EQ(Start(signals_ + " plain").code, 139);
  }
}

TEST_F(Capture, DisableKeepsTheRecordsAndNothingElse) {
  Enable();
  Start("SECRET=hunter2 " + signals_ + " plain");
  EXPECT_THAT(Shell("stat -c %a " + (armed_ / "records").string()), Prints("700\n"));
  EXPECT_THAT(Jdbg({"capture", "list"}), Prints(HasSubstr(preload_)));
  EXPECT_THAT(Jdbg({"capture", "disable", "camera"}), ExitsWith(0));
  EXPECT_FALSE(IsFolder(armed_.parent_path()));
  EXPECT_THAT(Jdbg({"explain", "--json"}),
              Prints(AllOf(HasSubstr("// fault"), Not(HasSubstr("hunter2")))));
  EXPECT_THAT(Jdbg({"capture", "disable", "camera"}), FailsWith({"not enabled"}));
}

TEST_F(Capture, ANameStaysAName) {
  for (const char* name : {"../x", "a b", "$(id)", "%h", ""})
    EXPECT_THAT(Jdbg({"capture", "enable", name, "--no-systemd"}),
                FailsWith({"not a valid name for a service"}));
  EXPECT_THAT(Jdbg({"explain"}), FailsWith({"no crash is recorded"}));
}

TEST_F(Capture, ARunWhoseClientWasKilledIsListed) {
  Terminal client(JdbgCommand({"run", "--no-tty", ":/bin/sh", "--", "-c",
                               absl::StrCat("echo ready; until test -e ", At("go").string(),
                                            "; do sleep 0.1; done; exec ", signals_, " plain")}));
  client.Expect("ready");
  kill(client.pid(), SIGKILL);
  client.Wait();
  Write("go", "");
  EXPECT_TRUE(Eventually([&] { return Crashes().groups_size() == 1; }));
  EXPECT_THAT(Jdbg({"crashes"}),
              Prints(ContainsRegex("SIGSEGV.*" + fault_ + "\n +sh on local: once")));
}

TEST_F(Capture, ARunsOwnCrashIsListedOnce) {
  EXPECT_EQ(Jdbg({"run", signals_, "--", "plain"}).code, 139);
  EXPECT_THAT(Jdbg({"crashes"}), Prints(HasSubstr(fault_ + "\n          signals on local: once")));
  EXPECT_THAT(Jdbg({"crashes", "--remove-all"}), ExitsWith(0));
  EXPECT_THAT(Crashes().groups(), IsEmpty());
}

}  // namespace
}  // namespace jdbg::test
