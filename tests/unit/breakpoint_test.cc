#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/debug/backend/known_failures.h"
#include "client/debug/commands/command_table.h"
#include "client/debug/control/break_command.h"
#include "client/debug/control/breakpoint_store.h"
#include "client/lib/mi/parser.h"
#include "tests/support/paths.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

std::string Rewritten(const std::string& line) {
  const std::optional<debug::BreakCommand> command = debug::BreakCommand::Parse(line);
  return command ? absl::StrCat(command->start, " | ", command->condition) : "as it is";
}

TEST(BreakCommand, KnowsEachSpellingThatChangesBreakpoints) {
  for (const char* line : {"b main", "tbr main", "dele 1", "disab", " ena 2", "wa x", "rwatch x",
                           "rbreak ^f", "hbr f", "tcatch throw", "cond 1"}) {
    EXPECT_TRUE(debug::FindCommand(line).spec.Has(debug::CommandSpec::kChangesBreakpoints)) << line;
  }
  for (const char* line : {"bt", "display x", "disassemble", "detach", "end", "thread 2"}) {
    EXPECT_FALSE(debug::FindCommand(line).spec.Has(debug::CommandSpec::kChangesBreakpoints))
        << line;
  }
}

TEST(BreakCommand, TurnsABlockAndThreadIntoACondition) {
  EXPECT_EQ(Rewritten("break add block 5 thread (7, 1) if a || b"),
            "break add | blockIdx.x == 5 && blockIdx.y == 0 && blockIdx.z == 0 && threadIdx.x == 7 "
            "&& threadIdx.y == 1 && threadIdx.z == 0 && (a || b)");
  EXPECT_THAT(Rewritten("b a.cu:3 pixel 1500,900"),
              testing::StartsWith(
                  "b a.cu:3 | blockIdx.x * blockDim.x + threadIdx.x == 1500 && blockIdx.y *"));
  EXPECT_EQ(Rewritten("tb a.cu:3 thread 1,2,3"),
            "tb a.cu:3 | threadIdx.x == 1 && threadIdx.y == 2 && threadIdx.z == 3");
  EXPECT_EQ(Rewritten("b f(int, char) thread 2 if(x)"), "b f(int, char) thread 2 | (x)");
  EXPECT_EQ(Rewritten("b if block == 1"), "b | block == 1");
  for (const char* other :
       {"break add", "break add thread 2", "break block", "bt if 1", "b iffy"}) {
    EXPECT_EQ(Rewritten(other), "as it is") << other;
  }
}

// A breakpoint, after all that cuda-gdb said in a recording.
debug::BreakpointState Replay(const char* recording, int number) {
  debug::BreakpointStore store;
  for (const std::string& line :
       SplitLines(ReadFile(SourcePath("tests/data") / recording).value())) {
    store.Add(mi::ParseLine(line));
  }
  return store.Find(number).value();
}

TEST(BreakpointStore, KnowsAConditionThatWasNeverValidFromOneThatWaitedForItsKernel) {
  const debug::BreakpointState waited = Replay("recordings/condition_forced.mi", 1);
  EXPECT_TRUE(waited.was_armed);
  EXPECT_EQ(waited.hits, 1);
  EXPECT_EQ(waited.place.value().line, 18);
  const debug::BreakpointState invalid = Replay("recordings/condition_never_valid.mi", 2);
  EXPECT_FALSE(invalid.was_armed);
  EXPECT_TRUE(invalid.had_invalid_condition);
}

TEST(Advice, FollowsALaunchThatHadTooFewRegisters) {
  for (const char* result : {"cudaErrorLaunchOutOfResources(CUresult=701): too many", "(0x2bd)"}) {
    EXPECT_THAT(debug::AdviceOn(
                    absl::StrCat("Cuda API error detected: cudaLaunchKernel returned ", result)),
                HasSubstr("-lineinfo"));
  }
  EXPECT_EQ(debug::AdviceOn("Cuda API error detected: cudaMalloc returned (0x2)"), "");
}

}  // namespace
}  // namespace jdbg::test
