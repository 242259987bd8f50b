// The `gpu` commands, with real cuda-gdb on recorded dumps.

#include "tests/support/recorded_faults.h"

namespace jdbg::test {
namespace {

class Views : public RecordedFaults {
 protected:
  Result OnDump(const char* dump, const Words& commands) const {
    return Batch({"--core", UnpackDump(dump), "--source-root", SourcePath("tests/data/faults")},
                 commands);
  }
};

TEST_F(Views, GroupsThreadsByLine) {
  const char* groups =
      "\n. +384 in waitForFlag at spin_forever.cu:[56], from block .0,0,0. thread .32,0,0.\n.*"
      " +128 in waitForFlag at spin_forever.cu:3, [^\n]*\n +while";
  EXPECT_THAT(OnDump("spin_forever.debug", {"gpu threads"}), Prints(ContainsRegex(groups)));
  EXPECT_THAT(OnDump("spin_forever.debug", {"set cuda coalescing off", "gpu threads"}),
              Prints(ContainsRegex(groups)));
}

// JetPack 6 has a cuda-gdb of this age.
TEST_F(Views, WorkWithCudaGdb12) {
  Unpack("own_faults/dumps.tar.xz");
  EXPECT_THAT(Batch({"--core", "block_2d.debug.nvcudmp", "--debugger",
                     CachePath("cuda-gdb-12/bin/cuda-gdb")},
                    {"gpu warp threadIdx.x", "gpu threads"}),
              Prints(ContainsRegex(" in [a-zA-Z]+ at .*block_2d.cu:")));
}

TEST_F(Views, NamesTheCallOfThreadsInAHelperAndKeepsTheFrame) {
  EXPECT_THAT(OnDump("one_thread_write.debug", {"gpu threads", "gpu warp n", "print n"}),
              Prints(ContainsRegex("128 in scatter at one_thread_write.cu:6, in a call, .*"
                                   "to .95,0,0. +2048\n[$]1 = 2048")));
}

TEST_F(Views, ComparesThreadsAndKeepsTheFocus) {
  const Result result =
      OnDump("one_thread_write.debug",
             {"gpu warp threadIdx.x == 77 ? 5 : 2 * threadIdx.x", "gpu block threadIdx.x / 16",
              "print threadIdx.x", "gpu warp typo"});
  EXPECT_THAT(result,
              ExitsWith(1, ContainsRegex(
                               "in 32 threads of block .5,0,0.: 1 outlier\n.*"
                               ".76,0,0. +128 to 152, in steps of 2\n  .77,0,0. +5  <- outlier\n.*"
                               "0 outliers\n.*.64,0,0. to .79,0,0. +4\n.*[$]1 = 77\n")));
  EXPECT_THAT(result.err, HasSubstr(R"(No symbol "typo")"));
}

TEST_F(Views, SummarisesAndSavesAnArrayInTheGpusMemory) {
  const Result result = OnDump(
      "one_thread_write.debug",
      {"gpu array out --size n --save all.npy",
       "gpu array out --size 16,8 * sizeof(float) --pitch 512 --type uint8 --save 'a b.png'"});
  EXPECT_THAT(result,
              Prints(ContainsRegex(
                  "2048 float32 in the GPU's memory\n  Range  0 to 1, .*NaN +0\n.*16 x 32 uint8")));
  EXPECT_EQ(Read("work/all.npy").size(), 128 + 2048 * sizeof(float));
  EXPECT_THAT(Read("work/a b.png"), HasSubstr("PNG"));
  for (const auto& [command, complaint] :
       {std::pair{"gpu array out", "--size"},
        {"gpu array out --size 0", "above zero"},
        {"gpu array out --size 1000000,1000000", "more than 512 MiB"},
        {"gpu array out --size 4,4 --pitch 4", "pitch is in bytes"},
        {"gpu array out --size 4 --save a.bmp", ".npy or .png"},
        {"gpu array (void*)16 --size 4", "Add --type"},
        {"gpu array (int*)16 --size 4", "no memory at 0x10"},
        {"gpu nonsense", "Usage"}}) {
    const Result refused = OnDump("one_thread_write.debug", {command});
    EXPECT_EQ(refused.code, 1) << command;
    EXPECT_THAT(refused.err, HasSubstr(complaint));
  }
}

TEST_F(Views, ASavedArrayIsWhatTheProgramWrote) {
  Write("work/app.c", R"(#include <math.h>
#include <stdio.h>
typedef struct uchar3 { unsigned char x, y, z; } uchar3;
typedef float real;
real padded[600][2048];
uchar3 colours[2][2] = {{{1, 2, 3}}};
int main() {
  const real* volatile image = padded[0];
  FILE* file = fopen("written", "w");
  for (int row = 0; row < 600; ++row) {
    for (int column = 0; column < 2000; ++column) padded[row][column] = row - column;
    if (row == 599) padded[row][7] = NAN;
    fwrite(padded[row], sizeof(real), 2000, file);
  }
  return fclose(file);
})");
  ASSERT_THAT(Shell("gcc -g app.c -o app"), ExitsWith(0));
  EXPECT_THAT(Batch({"./app", "--cwd", ":" + folder_.string()},
                    {"break 15", "run",
                     "gpu array image --size 600,2000 --pitch sizeof padded[0] --save a.npy",
                     "gpu array colours", "continue"}),
              Prints(ContainsRegex("600 x 2000 float32 in the CPU's memory\n  Range  -1999 to 599.*"
                                   "NaN +1 at .599, 7.\n.*2 x 2 x 3 uint8\n  Range  0 to 3")));
  EXPECT_THAT(Shell("tail -c +129 a.npy | cmp - written"), ExitsWith(0));
}

}  // namespace
}  // namespace jdbg::test
