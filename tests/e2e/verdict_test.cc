#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "tests/support/separate_board.h"
#include "tests/support/test_reports.h"

namespace jdbg::test {
namespace {

class Verdict : public Workspace {
 protected:
  // Runs a program that exits 0 after the kernel has logged these lines. $$ is its process id.
  Result RunWhileLogging(const Words& messages, const std::string& last_command = "true") {
    const Path log = Write("board/dev/kmsg", "");
    std::string script;
    for (const std::string& message : messages)
      absl::StrAppend(&script, "echo \"3,2,1500000,-;", message, "\" >>", log.string(), "; ");
    return Jdbg({"run", ":/bin/sh", "--junit", "junit.xml", "--", "-c", script + last_command});
  }
};

TEST_F(Verdict, EveryKindOfGpuResetCounts) {
  for (const char* message :
       {"nvgpu: 57000000.gpu gk20a_channel_timeout_handler:1570 [ERR] Job on channel 507 timed out",
        "nvgpu: 17000000.ga10b nvgpu_set_err_notifier_locked:149 [ERR] error notifier set to 13 "
        "for ch 507",
        "nvgpu: 17000000.gv11b gv11b_fifo_handle_ctxsw_timeout:1611 [ERR] ctxsw timeout error",
        "gk20a gk20a.0: gk20a_fifo_handle_sched_error: fifo sched error : 0x0000000a",
        "NVRM: Xid (PCI:0000:01:00): 109, pid=$$, name=sh, Ch 8, errorString CTX SWITCH TIMEOUT",
        "NVRM: Xid (PCI:0000:01:00): 79, GPU has fallen off the bus."}) {
    EXPECT_EQ(RunWhileLogging({message}).code, 123) << message;
  }
  EXPECT_EQ(RunWhileLogging({"nvgpu: 17000000.ga10b railgate is disabled"}).code, 0);
}

TEST_F(Verdict, AResetThatNamesAnotherProcessDoesNot) {
  EXPECT_EQ(RunWhileLogging({"NVRM: Xid (PCI:0000:01:00): 13, pid=$$, Graphics SM Warp Exception",
                             "NVRM: Xid (PCI:0000:01:00): 43, pid=1, name=init"})
                .code,
            0);
  // As on a card, where the owner is named only after the program has ended.
  Terminal client(
      JdbgCommand({"run", ":/bin/sh", "--", "-c",
                   "echo '3,2,1,-;NVRM: Xid (PCI:0): 13, Graphics SM Warp Exception' >>" +
                       At("board/dev/kmsg").string() + "; echo logged"}));
  client.Expect("logged");
  ASSERT_THAT(Shell("sleep 0.3; echo '3,2,2000000,-;NVRM: Xid (PCI:0): 31, pid=1, name=init' "
                    ">>../board/dev/kmsg"),
              ExitsWith(0));
  EXPECT_EQ(client.Wait().code, 0);

  const std::string fault = "nvgpu: 17000000.ga10b [ERR] mmu fault";
  const std::string owned =
      "nvgpu: 17000000.ga10b [ERR] error notifier set to 31 for ch 507 owned by ";
  EXPECT_EQ(RunWhileLogging({fault, owned + "e2e_tests"}).code, 0);
  EXPECT_EQ(RunWhileLogging({fault, owned + "sh"}).code, 123);
  const std::string ended = "nvgpu: 17000000.gv11b [ERR] error notifier set to 31 for ch 507";
  EXPECT_EQ(
      RunWhileLogging({ended, "507-gv11b, pid 1, refs: 2", "508-gv11b, pid $$, refs: 2"}).code, 0);
  EXPECT_EQ(
      RunWhileLogging({ended, "507-gv11b, pid $$, refs: 2", "508-gv11b, pid 1, refs: 2"}).code,
      123);
}

// A debugger ends a faulted process before the driver names it, so that fault never gets an owner.
TEST_F(Verdict, AnOwnerThatIsGoneWasSeenAtItsFaultsFirstLine) {
  const std::string log = Write("board/dev/kmsg", "");
  Terminal client(
      JdbgCommand({"run", ":/bin/sh", "--", "-c",
                   "echo started; until [ -e " + At("go").string() + " ]; do sleep 0.01; done"}));
  client.Expect("started");
  ASSERT_THAT(Shell("say() { echo \"3,2,$1,-;NVRM: Xid (PCI:0): $2\" >>" + log + R"(; }
      say 1000000 '13, Warp Exception'; sleep 0.5; sleep 1 & say 3000000 '13, Warp Exception'; wait
      say 3100000 "31, pid=$!, name=sleep"; touch ../go)"),
              ExitsWith(0));
  EXPECT_EQ(client.Wait().code, 0);
}

TEST_F(Verdict, AKillForLackOfMemoryIsNamed) {
  const Result result = RunWhileLogging(
      {"Out of memory: Killed process $$ (sh) total-vm:9000000kB, anon-rss:3000000kB"},
      "kill -9 $$");
  EXPECT_THAT(result.err, HasSubstr("the board ran out of memory: the kernel killed sh"));
  EXPECT_THAT(Xpath(At("work/junit.xml"), "//failure/@message"), HasSubstr("out of memory"));
  EXPECT_THAT(RunWhileLogging({"Out of memory: Killed process 1 (init) total-vm:1kB, anon-rss:1kB"},
                              "kill -9 $$")
                  .err,
              Not(HasSubstr("memory")));
}

TEST_F(Verdict, AStalledLinkIsNoTimeout) {
  Terminal client(
      JdbgCommand({"run", ":/bin/sh", "--no-tty", "--timeout", "2", "--", "-c",
                   "echo started; until [ -e " + At("go").string() + " ]; do sleep 0.01; done"}));
  client.Expect("started");
  kill(client.pid(), SIGSTOP);
  Write("go", "");
  absl::SleepFor(absl::Seconds(3));
  kill(client.pid(), SIGCONT);
  EXPECT_EQ(client.Wait().code, 0);
}

TEST_F(Verdict, ASlowReaderIsNoTimeout) {
  EXPECT_THAT(Shell("jdbg run --timeout 2 :/usr/bin/seq -- 1000000 | (sleep 3; wc -l)"),
              Prints("1000000\n"));
}

TEST_F(Verdict, SlowAReaderMayPauseForLongerThanTheLinksPings) {
  EXPECT_THAT(Shell("jdbg run --grace 1 :/usr/bin/seq -- 1000000 | (sleep 35; wc -l)"),
              Prints("1000000\n"));
}

TEST_F(Verdict, EachRepeatedRunGetsThePipedInput) {
  EXPECT_THAT(Shell("seq 300000 | jdbg run --repeat 3 :/usr/bin/wc -- -l"),
              Prints("300000\n300000\n300000\n"));
}

TEST_F(Verdict, AProgramHasTheLimitsOfItsOwnLogin) {
  const std::string probe =
      "bash -c 'echo $(ulimit -Ss -Sn -St | tr -d [:alpha:]) $(nice) $(umask) $(nproc)'";
  for (const std::string login :
       {"ulimit -Ss 1024 -Sn 500 -St 600; umask 077; taskset -c 0 nice -n 15 ", ""}) {
    EXPECT_THAT(Shell(absl::StrCat(login, "jdbg run :/usr/bin/env -- ", probe)),
                Prints(Shell(login + probe).out));
  }
}

TEST_F(Verdict, SourceIsShownOnlyIfItFitsTheBuild) {
  const std::string source = "int main() {\n  int* pointer = 0;\n  return *pointer;\n}\n";
  Write("vendor/src/main.c", source);
  ASSERT_THAT(Shell("gcc -g " + At("vendor/src/main.c").string() + " -o tool && rm -r ../vendor"),
              ExitsWith(0));
  Write("work/jdbg.toml", "");
  Write("work/src/main.c", "#include <stdio.h>\nint main() {\n  puts(\"innocent\");\n}\n");
  EXPECT_THAT(Jdbg({"run", "./tool"}).err,
              AllOf(HasSubstr("main.c:3"), Not(HasSubstr("innocent"))));
  // As after a build in a container.
  Write("work/src/main.c", source);
  EXPECT_THAT(Jdbg({"run", "./tool"}).err, ContainsRegex("> +3 . +return .pointer"));
}

TEST_F(Verdict, AKilledExplainLeavesNoUnpackedDump) {
  environment_["TMPDIR"] = Write("temp/.keep", "").parent_path();
  ASSERT_THAT(
      Shell(
          "head -c 50M /dev/zero | zstd -q >part; for i in $(seq 100); do cat part; done >big.zst"),
      ExitsWith(0));
  Subprocess client = Subprocess::Start(JdbgCommand({"explain", "big.zst"})).value();
  ASSERT_TRUE(Eventually([&] {
    return std::ranges::any_of(
        ListFolder(absl::StrCat("/proc/", client.pid(), "/fd")),
        [&](const Path& fd) { return ReadLink(fd).starts_with(At("temp").native()); });
  }));
  client.Signal(SIGKILL);
  client.Wait();
  EXPECT_EQ(ListFolder(At("temp")).size(), 1);
}

// A Jetson whose user may neither debug the GPU nor read the kernel's log.
class StockBoard : public SeparateBoard {
 protected:
  void SetUp() override {
    if (geteuid() != 0)
      GTEST_SKIP() << "SKIPPED: a file that the agent's user cannot open needs root";
    Write("far/root/usr/lib/aarch64-linux-gnu/libcuda.so.1", "");
    Write("far/root/dev/kmsg", "", 0600);
    Write("far/root/etc/group", "debug:x:983:\njdbg:x:65534:\n");
    ASSERT_EQ(chown(Write("far/root/dev/nvgpu/igpu0/dbg", "", 0660).c_str(), 0, 983), 0);
    SeparateBoard::SetUp();
    Write("work/CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.18)\nproject(p NONE)\nenable_testing()\nadd_test(quiet "
          "true)");
  }
  void TearDown() override {
    if (!IsSkipped()) SeparateBoard::TearDown();
  }
};

TEST_F(StockBoard, SaysBeforeTheRunThatFaultsGoUnseenAndReportsNoPlainPass) {
  EXPECT_THAT(Shell("jdbg run :/bin/echo -- output 2>&1"),
              Prints(ContainsRegex("a GPU fault cannot be seen[^\n]*group debug.*output")));
  const Result suite = Jdbg({"test"});
  EXPECT_THAT(suite, ExitsWith(125, HasSubstr("1 test: 1 unchecked")));
  EXPECT_THAT(suite.err, HasSubstr("on 'far', a GPU fault cannot be seen"));
  EXPECT_EQ(Xpath(At("work/jdbg-results/junit.xml"), "//error/@type"), "UNCHECKED");
  EXPECT_THAT(Jdbg({"test", "--dump", "off"}), ExitsWith(0));
}

TEST_F(StockBoard, TheRootServiceOpensTheKernelsLog) {
  ASSERT_OK(MakeFolders(At("far/root/run")));
  const Subprocess service =
      Subprocess::Start(BoardCommand("exec agent/bin/jdbg-agent board", /*as_root=*/true)).value();
  ASSERT_TRUE(Eventually([&] { return Lstat(At("far/root/run/jdbg/kmsg.sock")).st_mode != 0; }));
  EXPECT_THAT(Jdbg({"test"}), ExitsWith(0));
  Terminal client(JdbgCommand({"run", ":/bin/sh", "--", "-c", "echo started; read -r _"}));
  client.Expect("started");
  ASSERT_THAT(Shell("echo '3,2,1,-;nvgpu: [ERR] mmu fault' >>../far/root/dev/kmsg"), ExitsWith(0));
  client.Type("\r");
  EXPECT_EQ(client.Wait().code, 123);
}

}  // namespace

}  // namespace jdbg::test
