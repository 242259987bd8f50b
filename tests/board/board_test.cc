// The ARM agent on the virtual board, over real ssh.

#include <csignal>

#include "absl/strings/str_cat.h"
#include "tests/board/virtual_board.h"

namespace jdbg::test {
namespace {

class Board : public VirtualBoard {
 protected:
  Result Add(const std::string& address = "board", Words more = {}) {
    more.emplace_back("--no-root");
    return Jdbg(AddCommand(address, more));
  }
};

TEST_F(Board, InstallsWithoutRootThenDeploysAndDebugsACrossBuiltProgram) {
  ASSERT_THAT(Add("guest@board"), Prints(AllOf(HasSubstr("aarch64"), HasSubstr("installed"))));
  UseProject("tests/programs");
  ASSERT_THAT(Jdbg({"deploy"}),
              Prints(HasSubstr("arm:/home/guest/.jdbg/agent/deploys/programs/tree")));
  EXPECT_THAT(Jdbg({"run", ":/bin/ls", "--", folder_}), ExitsWith(2));

  const Result session = Batch({"subject"}, {"break Square if value == 3", "run", "print value",
                                             "show architecture", "continue", "print $_exitcode"});
  EXPECT_THAT(session, Prints(ContainsRegex(absl::StrCat(
                           "at subject.cc:", SubjectLine("square"), "\n", SubjectLine("square"),
                           "\t  int result = value [*] value;  // square\n[$]1 = "
                           "3\n.*aarch64.*hello 14\n.*[$]2 = 14\n"))));
  EXPECT_THAT(session.err, HasSubstr("only CPU code"));
  EXPECT_THAT(Jdbg({"run", "subject"}), ExitsWith(14, "hello 14\n"));
  EXPECT_THAT(Jdbg({"run", "subject", "--", "show", "a 'b' $c"}), Prints("[a 'b' $c]\n"));

  // Ctrl-C must reach the program, and not ssh.
  Terminal terminal(JdbgCommand({"debug", "subject", "--ex", "run wait"}));
  terminal.Expect("waiting");
  terminal.Type("\003");
  terminal.Expect(R"((?s)SIGINT.*\(jdbg\) )");
  terminal.Type("backtrace\rquit\r");
  terminal.Expect("in main");
  EXPECT_EQ(terminal.Wait().code, 0);

  EXPECT_THAT(Jdbg({"run", Subject()}), FailsWith({"another CPU", "Nothing was sent"}));
  EXPECT_THAT(Jdbg({"target", "remove", "arm"}), ExitsWith(0));
  EXPECT_THAT(OnBoard("sudo ls /home/guest/.jdbg/agent; pgrep -u guest 'jdbg|gdb|subject'"),
              ExitsWith(1, "deploys\n"));
}

TEST_F(Board, ACrashInAStrippedLibraryGetsTheHostsLines) {
  ASSERT_THAT(Add(), ExitsWith(0));
  UseProject("tests/crasher");
  ASSERT_THAT(Shell("jdbg build && mkdir .out && cp .jdbg/build/*/{crashing,libcrasher.so} .out && "
                    "aarch64-linux-gnu-strip .out/* && jdbg deploy .out/*"),
              ExitsWith(0));
  const std::string pattern = OnBoard("cat /proc/sys/kernel/core_pattern").out;
  const Result result = Jdbg({"run", "crashing", "--bundle", "crash.jdbg"});
  EXPECT_EQ(result.code, 128 + SIGSEGV);
  EXPECT_THAT(result.err, ContainsRegex("address 0x10.*Store[^\n]*crasher.cc:15, inlined\n.*Crash "
                                        "at.*main at [^\n]*crashing.cc:3"));
  EXPECT_THAT(Batch({"--core", "crash.jdbg"}, {"backtrace"}),
              Prints(ContainsRegex("#0 [^\n]*Store [^\n]*crasher.cc:15")));
  EXPECT_EQ(OnBoard("cat /proc/sys/kernel/core_pattern").out, pattern);
}

TEST_F(Board, TheRecorderFindsLaunchesCrashesAndHangs) {
  ASSERT_THAT(Add(), ExitsWith(0));
  UseProject("tests/driver");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  const auto launch = [&](const char* mode) {
    return Jdbg({"run", "launcher", "--env", "FAKE_CUDA_FAULT=2", "--", mode});
  };
  EXPECT_THAT(launch("look-up"), Prints("1 1 1 1\n"));
  EXPECT_THAT(
      launch("freed").err,
      ContainsRegex("// launch.*main at [^\n]*" + MarkedLine("tests/driver/launcher.cc", "second") +
                    ".*4,000 bytes, allocated at [^\n]*, freed at .*int = -1000"));
  EXPECT_THAT(launch("threads").err, HasSubstr(MarkedLine("tests/driver/launcher.cc", "work")));

  UseProject("tests/memory_driver");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "--guard", "memory_bugs", "--", "mapped", "write"}).err,
              ContainsRegex("buffer overrun in put.*" +
                            MarkedLine("tests/memory_driver/memory_bugs.cc", "write")));
  EXPECT_THAT(Jdbg({"run", "--catch", "nan", "memory_bugs", "--", "device", "nan"}).err,
              HasSubstr("NaN in element 700"));

  UseProject("tests/signals");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  for (const char* way : {"_exit", "abort", "child"})
    EXPECT_THAT(Jdbg({"run", "signals", "--", way}).err, ContainsRegex("> [^\n]*// fault")) << way;
  EXPECT_THAT(Jdbg({"run", "signals", "--", "jump"}), Prints("deep\n"));
  EXPECT_THAT(Jdbg({"run", "signals", "--timeout", "5", "--", "deadlock"}).err,
              ContainsRegex("3 threads of signals.*// wait"));
}

TEST_F(Board, CrossBuildsAndStartsTheExampleWithALateLoadedCudaPlugin) {
  ASSERT_THAT(Add(), ExitsWith(0));
  UseProject("examples/pipeline");
  // The headers for this machine serve, with the runtime that `./dev setup` fetched.
  environment_["CUDAFLAGS"] = "-target-dir x86_64-linux -L" + CachePath("arm-cudart").string();
  EXPECT_THAT(Jdbg({"deploy"}),
              FailsWith({"lib/plugins/libsmooth.so: needs libcudart.so.12, which 'arm' lacks"}));
  ASSERT_THAT(Jdbg({"deploy", CachePath("arm-cudart/libcudart.so.12")}), ExitsWith(0));
  ASSERT_THAT(Jdbg({"deploy"}), Prints(HasSubstr("Programs: bin/pipeline")));
  const Result session = Batch(
      {"smooth"}, {"break RunStage", "run", "print samples[15]", "continue", "print $_exitcode"});
  EXPECT_THAT(session, Prints(ContainsRegex(
                           "pending.*const size_t bytes = .*= 64\n.*Read 3 weights and 16 samples\n"
                           "Loaded lib/plugins/libsmooth.so\n.*= 1\n")));
  EXPECT_THAT(session.err, HasSubstr("pipeline: CUDA driver version is insufficient"));
}

TEST_F(Board, WorksThroughAJumpHostAndLeavesNothingBehind) {
  ASSERT_THAT(OnBoard("rm -rf .jdbg"), ExitsWith(0));
  ASSERT_THAT(Add("inner"), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", ":/bin/sh", "--", "-c", "echo $SSH_CLIENT; ss -Hltnp | grep -c jdbg"}),
              ExitsWith(1, ContainsRegex("^127.0.0.1 .*\n0\n$")));
  EXPECT_THAT(Jdbg({"target", "remove", "arm"}), ExitsWith(0));
  EXPECT_THAT(OnBoard("ls -A | grep jdbg; pgrep -u dev jdbg"), ExitsWith(1, ""));
}

TEST_F(Board, ACutLinkIsReportedAndTheProgramEnded) {
  ASSERT_THAT(Add("guest@board"), ExitsWith(0));
  Terminal client(
      JdbgCommand({"run", "--grace", "1", ":/bin/sh", "--", "-c", "echo pid $$; exec sleep 600"}));
  const std::string pid = client.Expect(R"(pid (\d+)\n)");
  CutLink("guest");
  client.Expect("error: the link to 'arm' was lost");
  EXPECT_EQ(client.Wait().code, 125);
  RestoreLink();
  EXPECT_TRUE(Eventually([&] { return OnBoard("test -d /proc/" + pid).code == 1; }));
  EXPECT_THAT(Jdbg({"run", ":/bin/true"}), ExitsWith(0));
}

// QEMU lets nothing reach the board but ssh.
TEST_F(Board, ADebuggerOnTheHostUsesTheBoardsServerThroughSshAndACut) {
  ASSERT_THAT(Add(), ExitsWith(0));
  UseProject("tests/crasher");
  ASSERT_THAT(Jdbg({"deploy", "--strip"}), ExitsWith(0));
  WriteScript(
      "server/cuda-gdbserver",
      R"(l=${0%/*}/arm-server; exec "$l"/ld-linux-aarch64.so.1 --library-path "$l" "$l"/cuda-gdbserver "$@")");
  ASSERT_THAT(Jdbg({"deploy", "--force", CachePath("arm-server"), At("server/cuda-gdbserver")}),
              ExitsWith(0));
  const Words debug = {"debug", "crashing", "--env",
                       "PATH=/home/dev/.jdbg/agent/deploys/crasher/tree:/usr/bin"};
  Words mismatched = debug;
  mismatched.insert(mismatched.end(), {"--debugger-on", "host", "--debugger", CudaGdb()});
  EXPECT_THAT(Jdbg(mismatched), FailsWith({"is of CUDA 12.4", "is of CUDA 13.1", "cuda-gdb-12-4"}));

  environment_["PATH"] = CachePath("cuda-gdb-12/bin").string() + ":" + environment_["PATH"];
  Terminal terminal(JdbgCommand(debug));
  terminal.Expect("cuda-gdb runs on this machine, since the board has no cuda-gdb");
  terminal.Expect(R"((?s)main \(.*crashing.cc.*\(jdbg\) )");
  EXPECT_THAT(OnBoard("sudo ss -Hltunp | grep -v 'sshd\\|systemd'"), ExitsWith(1, ""));
  LogOut();
  OnBoard("pkill -KILL -x sshd");
  terminal.Expect("the link is back");
  terminal.Type("continue\r");
  terminal.Expect(R"((?s)SIGSEGV.*crasher.cc:15.*\(jdbg\) )");
  terminal.Type("show architecture\rquit\r");
  terminal.Expect("aarch64");
  EXPECT_EQ(terminal.Wait().code, 0);
  EXPECT_THAT(OnBoard("pgrep -f '[c]uda-gdbserver|[t]ree/crashing'"), ExitsWith(1, ""));
}

TEST_F(Board, SlowDropInGdbRunsACrossBuiltProgramThere) {
  ASSERT_THAT(Add(), ExitsWith(0));
  ASSERT_THAT(Jdbg({"deploy", "--force", CachePath("arm-server")}), ExitsWith(0));
  // It is looked for on the login's PATH.
  ASSERT_THAT(OnBoard(R"(l=~/.jdbg/agent/deploys/default/tree/arm-server
printf '#!/bin/sh\nexec %s "$@"\n' "$l/ld-linux-aarch64.so.1 --library-path $l $l/cuda-gdbserver" >server
sudo install server /usr/local/bin/cuda-gdbserver)"),
              ExitsWith(0));
  Write("work/app.c", "#include <stdlib.h>\nint main() { return system(\"uname -m\"); }\n");
  environment_["JDBG_CUDA_GDB"] = CachePath("cuda-gdb-12/bin/cuda-gdb");
  EXPECT_THAT(Shell("aarch64-linux-gnu-gcc -g app.c -o app && "
                    "jdbg-gdb -nx --batch -ex 'break main' -ex run -ex continue app"),
              Prints(AllOf(HasSubstr("Breakpoint 1, main"), HasSubstr("aarch64\n"))));
  EXPECT_THAT(OnBoard("sudo rm /usr/local/bin/cuda-gdbserver server"), ExitsWith(0));
}

TEST_F(Board, SlowAViaCommandWithAnAddressRunsThere) {
  ASSERT_THAT(Add("guest@board", {"--no-root", "--via", "env 'MARK=a b'"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", ":/bin/sh", "--", "-c", "echo $MARK; uname -m"}),
              Prints("a b\naarch64\n"));
}

TEST_F(Board, ARefusedKeyGetsOneMessage) {
  EXPECT_THAT(Add("root@board"),
              FailsWith({"refused the login", "Permission denied", "ssh-copy-id"}));
}

TEST_F(Board, AsksOnceForAPasswordAtATerminal) {
  ASSERT_THAT(OnBoard("sudo useradd -m typist; echo typist:secret | sudo chpasswd"), ExitsWith(0));
  Terminal terminal(JdbgCommand(AddCommand("typist@board", {"--no-root"})));
  terminal.Expect("password: ");
  terminal.Type("secret\r");
  EXPECT_EQ(terminal.Wait().code, 0);
  EXPECT_THAT(Jdbg({"run", ":/usr/bin/whoami"}), Prints("typist\n"));
}

TEST_F(Board, AMissingDebuggerGetsOneMessage) {
  ASSERT_THAT(Add(), ExitsWith(0));
  ASSERT_THAT(OnBoard("sudo mv /usr/bin/gdb /usr/bin/hidden"), ExitsWith(0));
  EXPECT_THAT(Batch({":/bin/true"}, {"run"}),
              FailsWith({"neither cuda-gdb nor gdb is installed on 'arm'", "Install the package"}));
  EXPECT_THAT(OnBoard("sudo mv /usr/bin/hidden /usr/bin/gdb"), ExitsWith(0));
}

TEST_F(Board, AFullDiskGetsOneMessageAndLosesNothing) {
  ASSERT_THAT(OnBoard("sudo mount -t tmpfs -o size=2m,mode=777 small /mnt"), ExitsWith(0));
  const Words small = {"--agent-home", "/mnt/agent"};
  EXPECT_THAT(Add("board", small), FailsWith({"the disk of 'arm' is full", "--agent-home"}));
  EXPECT_THAT(OnBoard("find /mnt -type f; sudo mount -o remount,size=24m /mnt"), Prints(""));

  ASSERT_THAT(Add("board", small), ExitsWith(0));
  ASSERT_THAT(Jdbg({"deploy", Write("work/model", "old")}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"deploy", Write("work/model", std::string(20'000'000, 'x'))}),
              FailsWith({"the disk is full", "needs 20.0 MB", "Free some space"}));
  // Not a byte is left now, and the agent has to start afresh.
  OnBoard("/mnt/agent/bin/jdbg-agent stop --home /mnt/agent; cat /dev/zero >/mnt/filler");
  EXPECT_THAT(Jdbg({"deploy", Write("work/empty", "")}),
              FailsWith({"No space left", "Free some space"}));
  EXPECT_THAT(Jdbg({"run", ":/bin/cat", "--", "/mnt/agent/deploys/default/tree/model"}),
              Prints("old"));
}

}  // namespace
}  // namespace jdbg::test
