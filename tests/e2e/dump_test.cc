// Real cuda-gdb on GPU dumps that were recorded on real hardware.

#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

class Dump : public Workspace {
 protected:
  Result Open(const std::string& core, const Words& commands, Words more = {}) {
    more.insert(more.end(), {"--core", core, "--debugger", CudaGdb()});
    return Batch(more, commands);
  }

  const std::string dump_ = UnpackDump("one_thread_write.debug");
};

TEST_F(Dump, ShowsThreadsFocusAndVariablesOnTheConsole) {
  environment_["PATH"] = CudaGdb().parent_path().string() + ":" + environment_["PATH"];
  Terminal terminal(
      JdbgCommand({"debug", "--core", dump_, "--source-root", SourcePath("tests/data/faults")}));
  // cuda-gdb's own choice is the warp's first thread, in a helper.
  terminal.Expect(R"(block \(5,0,0\), thread \(64,0,0\))");
  terminal.Expect(R"((?s)GPU fault: illegal address.*thread \(77,0,0\))");
  terminal.Expect(R"(scatter<<<\(16,1,1\),\(128,1,1\)>>> .*\n6\t    __threadfence\(\);)");
  for (const auto& [command, answer] :
       {std::pair{"print threadIdx.x", "= 77\n"},
        {"print n", "= 2048\n"},
        {"print out[0]@2", R"(= \{1, 1\})"},
        {"info cuda thr\t", R"(\* +\(5,0,0\) +\(0,0,0\) +\(5,0,0\) +\(127,0,0\) +128 )"},
        {"cuda thread 78", R"(Switching focus .* thread \(78,0,0\), .* lane 14)"},
        {"list *$errorpc", R"(5\t    out\[slot\] = 1.0f;)"},
        // cuda-gdb 13.1 fails on the first instruction that it is asked for.
        {"x/2i $errorpc-16", R"(ST\.E)"}}) {
    terminal.Expect(R"(\(jdbg\) )");
    terminal.Type(std::string(command) + "\r");
    terminal.Expect(answer);
  }
  terminal.Type("quit\r");
  EXPECT_EQ(terminal.Wait().code, 0);
}

TEST_F(Dump, SaysHowToFindMissingSource) {
  const Result result =
      Open(dump_, {"directory " + SourcePath("tests/data/faults").string(), "frame"});
  EXPECT_THAT(
      result,
      Prints(ContainsRegex("6\tin /src/faults/one_thread_write.cu\n.*6\t    __threadfence")));
  EXPECT_THAT(result.err, HasSubstr("--source-root"));
}

TEST_F(Dump, OpensHereWithoutTheBoardOrThereWhenAsked) {
  std::filesystem::rename(folder_ / dump_, folder_ / "it's a dump");
  ASSERT_THAT(Jdbg({"target", "add", "box", "--via", WriteScript("login", "exec \"$@\"")}),
              ExitsWith(0));
  const auto shows_block = Prints(HasSubstr("$1 = 5\n"));
  EXPECT_THAT(Open("it's a dump", {"print blockIdx.x"}, {"-t", "box"}), shows_block);
  EXPECT_THAT(Open(":" + (folder_ / "it's a dump").string(), {"print blockIdx.x"}), shows_block);
  WriteScript("login", "exit 1");
  EXPECT_THAT(Open("it's a dump", {"print blockIdx.x"}), shows_block);
}

TEST_F(Dump, NamesWhatIsWrongWithAFile) {
  EXPECT_THAT(Open(UnpackDump("cut_short"), {}), FailsWith({"cut short", "skip_constbank_memory"}));
  EXPECT_THAT(Open(":" + (folder_ / "cut_short.nvcudmp").string(), {}), FailsWith({"cut short"}));
  EXPECT_THAT(Open(Write("empty", ""), {}), FailsWith({"is empty"}));
  EXPECT_THAT(Open(SourcePath("tests/data/faults/cores.tar.xz"), {}), FailsWith({"unpack it"}));
  EXPECT_THAT(Open(Subject(), {}), FailsWith({"a program or library"}));
  EXPECT_THAT(Open("missing", {}), FailsWith({"No such file"}));
  EXPECT_THAT(Batch({"--core", dump_, "--debugger", "gdb"}, {}),
              FailsWith({"only cuda-gdb opens a GPU dump"}));
}

}  // namespace
}  // namespace jdbg::test
