// cuda-gdb on the host, with a real cuda-gdbserver behind the agent.

#include <re2/re2.h>

#include <csignal>

#include "absl/strings/str_cat.h"
#include "tests/support/recorded_faults.h"

namespace jdbg::test {
namespace {

class OnHost : public RecordedFaults {
 protected:
  Result Debug(Words arguments, const Words& commands, const std::string& input = "") const {
    arguments.insert(arguments.begin(), {"--debugger-on", "host"});
    return Batch(arguments, commands, input);
  }
};

TEST_F(OnHost, ArgumentsVariablesFolderAndStreamsArriveIntact) {
  const Words words = {"a b",   "",           "it's", "\"q\"", "back\\slash",
                       "*;`x`", "two\nlines", "$A",   "$LD_X"};
  Words arguments = {Subject(), "--env", "A=1 = 2", "--env", "LD_X= 'x' ", "--", "show"};
  arguments.insert(arguments.end(), words.begin(), words.end());
  EXPECT_THAT(
      Debug(arguments, {"run"}),
      Prints(HasSubstr(
          "[a b]\n[]\n[it's]\n[\"q\"]\n[back\\slash]\n[*;`x`]\n[two\nlines]\n[1 = 2]\n[ 'x' ]\n")));
  const Result described = Debug({Subject(), "--cwd", ":/usr", "--", "describe"}, {"run"});
  EXPECT_THAT(described, Prints(HasSubstr("terminal=0 size=0x0 folder=/usr\n")));
  EXPECT_THAT(described.err, AllOf(HasSubstr("to errors\n"), Not(HasSubstr("redirected"))));
  EXPECT_THAT(Debug({Subject(), "--", "echo"}, {"run"}, "one\n"), Prints(HasSubstr("heard one\n")));
}

TEST_F(OnHost, HasATerminalPausesAndEndsWithItsServer) {
  Terminal client(JdbgCommand(
      {"debug", Subject(), "--debugger-on", "host", "--ex", "run describe", "--ex", "run wait"}));
  client.Expect("terminal=1 size=30x100");
  const pid_t program = std::stoi(client.Expect(R"(waiting (\d+)\n)"));
  client.Type("\003");
  client.Expect(R"((?s)SIGINT.*\(jdbg\) )");
  EXPECT_THAT(Jdbg({"session", "resume"}), FailsWith({"cannot be resumed"}));
  kill(ParentOf(program), SIGKILL);
  client.Expect("error: cuda-gdbserver was killed by SIGKILL");
  EXPECT_EQ(client.Wait().code, 125);
  EXPECT_FALSE(IsAlive(program));
}

TEST_F(OnHost, AutoChoosesItForAStrippedDeployAndFetchesEachLibraryOnce) {
  UseProject("tests/crasher");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  EXPECT_THAT(Batch({"crashing"}, {"info placement"}),
              Prints(HasSubstr("runs on the board: that is the fastest")));
  ASSERT_THAT(Jdbg({"deploy", "--strip"}), ExitsWith(0));
  const Words commands = {"run", "backtrace", "info sharedlibrary", "info placement"};
  const Result first = Batch({"crashing"}, commands);
  EXPECT_THAT(first.err, HasSubstr("since only this machine has the program's symbols"));
  EXPECT_THAT(
      first,
      Prints(ContainsRegex("crasher.cc:15.*in main .* at crashing.cc:3.* /lib[^ ]*/libc.so.6\n")));
  int made = 0;
  int sent = 0;
  ASSERT_TRUE(
      RE2::PartialMatch(first.out, R"(made (\d+) requests .* and (\d+) crossed)", &made, &sent));
  EXPECT_LT(sent, made * 9 / 10);

  const std::string list = "cd $JDBG_HOME/cache/libraries && ls -i";
  const Result cached = Shell(list);
  EXPECT_THAT(cached, Prints(ContainsRegex("[0-9a-f]{40}-[0-9]+\n")));
  EXPECT_THAT(Batch({"crashing"}, commands), ExitsWith(0));
  EXPECT_THAT(Shell(list), Prints(cached.out));
}

TEST_F(OnHost, AutoChoosesItForABoardShortOfMemory) {
  Write(board_root() / "proc/meminfo", "MemTotal: 2000000 kB\nMemAvailable: 200000 kB\n");
  EXPECT_THAT(
      Batch({Subject()}, {"info placement"}),
      Prints(HasSubstr("runs on this machine: the board has only 204.8 MB of memory left")));
}

TEST_F(OnHost, APendingBreakpointBindsInAPluginOfARelativePath) {
  Write("work/plugin.c", "int Stage(int x) {\n  return x + 1;\n}\n");
  Write("work/host.c",
        "#include <dlfcn.h>\nint main() { return ((int "
        "(*)(int))dlsym(dlopen(\"./lib/../lib/p.so\", 1), \"Stage\"))(4); }");
  ASSERT_THAT(Shell("mkdir lib && gcc -g -shared -fPIC plugin.c -o lib/p.so && gcc host.c -o host"),
              ExitsWith(0));
  EXPECT_THAT(Debug({":" + (folder_ / "host").string(), "--cwd", ":" + folder_.string()},
                    {"break Stage if x == 4", "run"}),
              Prints(ContainsRegex("pending.*Stage .x=4.*return x [+] 1")));
}

TEST_F(OnHost, PicksTheDebuggerOfTheServersVersionOrSaysWhichToInstall) {
  environment_["PATH"] = CachePath("cuda-gdb-12/bin").string() + ":" + environment_["PATH"];
  const Words with_new_server = {Subject(), "--env", "PATH=" + CudaGdb().parent_path().string()};
  EXPECT_THAT(Debug(with_new_server, {"run"}),
              FailsWith({"is of CUDA 13.1, and no cuda-gdb here fits", "is of CUDA 12.4",
                         "cuda-gdb-13-1"}));
  ASSERT_OK(MakeFolders(board_root() / "usr/local"));
  std::filesystem::create_symlink(CachePath("cuda-gdb"), board_root() / "usr/local/cuda-13.1");
  EXPECT_THAT(Debug(with_new_server, {"run", "info placement"}),
              Prints(ContainsRegex("hello 14.*cuda-13.1/bin/cuda-gdb 13.1 runs on this machine")));
}

}  // namespace
}  // namespace jdbg::test
