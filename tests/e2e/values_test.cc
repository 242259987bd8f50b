// How the console shows values and stacks. tests/gpu/values.sh has those in a GPU's memory.

#include "absl/strings/str_cat.h"
#include "tests/support/recorded_faults.h"

namespace jdbg::test {
namespace {

class Values : public RecordedFaults {
 protected:
  Path Tracker() const {
    std::filesystem::copy(SourcePath("tests/data/values/tracker.cc"), folder_);
    EXPECT_THAT(
        Shell("g++ -std=c++17 -g -gdwarf-4 -I/usr/include/eigen3 tracker.cc -o tracker -pthread"),
        ExitsWith(0));
    return folder_ / "tracker";
  }

  static std::vector<Words> Debuggers() {
    return {{"--debugger", "/usr/bin/gdb"}, {"--debugger-on", "board"}, {"--debugger-on", "host"}};
  }
};

TEST_F(Values, ContainersReadWellAndCanBeIndexed) {
  const Path program = Tracker();
  for (Words words : Debuggers()) {
    SCOPED_TRACE(words[1]);
    words.push_back(program);
    const Result result =
        Batch(words,
              {"break tracker.cc:28", "run", "info locals", "print tracks[1].label",
               "print counts[\"bike\"]", "print rotation[1][2]", "print *best",
               "set var depth[70] = 9", "gpu array depth", "gpu array rotation", "step", "finish"});
    for (const char* text :
         {R"(= {{id = 1, position = {1, 2, 3}, label = "car"}, {id = 2,)",
          "counts = std::map with 2 elements = {[\"bike\"] = 1, [\"car\"] = 1}\n",
          "rotation = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}\n",
          "jacobian = Eigen::Matrix of 2 x 4 = {{1, 1, 1, 1}, {1, 1, 1, 1}}\n",
          "{[contained value] = 2}", "$1 = \"bike\"\n$2 = 1\n$3 = 6\n$4 = {id = 1, ",
          "3072 float32", "Range  1.5 to 9,", "3 x 3 float32",
          "Range (t=..., frame=\"base_link\")"})
      EXPECT_THAT(result, Prints(HasSubstr(text)));
    EXPECT_THAT(result.out + result.err, Not(ContainsRegex("RTTI|Python|libthread_db|_M_")));
  }
}

TEST_F(Values, DequesVariantsAndNestedVectorsAreNotMisread) {
  Write("work/a.cc", R"(#include <deque>
#include <string>
#include <variant>
#include <vector>
int main() {
  std::deque<int> d{4, 5, 6}, many(1000, 7);
  d.push_front(3), many.pop_front();
  std::variant<int, std::string> text = "x";
  std::variant<std::string, int> number = 4;
  std::vector<std::vector<float>> rows(2, {1, 2});
  return 0;
})");
  Write(
      "work/jdbg.toml",
      "[build]\ncommand = 'true'\n[deploy]\npaths = ['a']\n[debug]\ncommands = ['source own.gdb']");
  Write("work/own.gdb", "break a.cc:11");
  ASSERT_THAT(Shell("g++ -std=c++17 -g -o a a.cc && mkdir below"), ExitsWith(0));
  folder_ /= "below";
  for (Words words : Debuggers()) {
    words.push_back("../a");
    const Result result = Batch(
        words, {"run", "set var d[1] = 9", "print d[0]", "print d.size()", "print many.size()",
                "print d", "print text", "print number", "gpu array rows --type float32 --size 4"});
    EXPECT_THAT(
        result.out,
        ContainsRegex(
            "1 = 3\n.2 = 4\n.3 = 999\n.*.3, 9, 5, 6.\n.*index 1. = .\"x\".\n.*index 1. = .4.\n"))
        << words[1];
    EXPECT_THAT(result.err, HasSubstr("Name one of them")) << words[1];
  }
}

TEST_F(Values, ImagesHalvesAndThrustsVectorsHavePrinters) {
  ASSERT_THAT(
      Shell("nvcc -g -w -I/usr/include/eigen3 -I/usr/include/opencv4 -lopencv_core -o images " +
            SourcePath("tests/data/values/images.cu").string()),
      ExitsWith(0));
  const Result result =
      Batch({"./images"}, {"break images.cu:26", "run", "info locals", "print part[1][0][0] + 0",
                           "print points[1].y", "gpu array part", "gpu array tall --save tall.npy",
                           "gpu array halves"});
  for (const char* text :
       {"image = cv::Mat of 48 x 64 x 3 uint8 = {{{1, 2, 3}, ", "...}, ...}\n",
        "empty = cv::Mat of 0 x 0 uint8\n",
        "halves = cv::Mat of 2 x 2 float16 = {{1.5, 1.5}, {1.5, 1.5}}",
        "device = cv::cuda::GpuMat of 2 x 3 float32",
        "points = thrust::host_vector of length 2 = {{x = 1, y = 2}, {x = 1, y = 2}}",
        "pair = {x = 1.5, y = -2}", "brain = 2.5\n", "turn = {x = 0, y = 0, z = 0, w = 1}",
        "$1 = 200\n$2 = 2\n2 x 2 x 3 uint8", "Range  1 to 200", "3 x 2 float32",
        "NaN    1 at [1, 1]", "2 x 2 float16"})
    EXPECT_THAT(result, Prints(HasSubstr(text)));
  const Result pixel =
      Batch({"./images"}, {"break images.cu:26", "run", "print image[0][0]",
                           "gpu array image --save a.png", "gpu array part --size 2,2,3"});
  EXPECT_THAT(pixel.out, HasSubstr("$1 = {1, 2, 3}\n"));
  EXPECT_THAT(pixel.err, HasSubstr("has gaps between its rows"));
  // A PNG's first pixel follows its filter's byte, and no filter changes it.
  EXPECT_THAT(
      Shell("python3 -c \"import zlib; b = open('a.png', 'rb').read(); "
            "print(list(zlib.decompressobj().decompress(b[b.index(b'IDAT') + 4:])[1:4]))\""),
      Prints("[3, 2, 1]\n"));
  // gdb would read zeros from the CPU's memory.
  EXPECT_THAT(Batch({"./images", "--debugger", "/usr/bin/gdb"},
                    {"break images.cu:26", "run", "print device"}),
              Prints(HasSubstr("2 x 3 float32, in the GPU's memory\n")));
}

TEST_F(Values, ADebuggerWithoutPythonSaysSoOnce) {
  const Result result =
      Batch({Tracker(), "--debugger", CachePath("cuda-gdb-12/bin/cuda-gdb")},
            {"break tracker.cc:28", "run", "print total", "print depth", "print counts"});
  EXPECT_EQ(result.code, 0) << result;
  EXPECT_THAT(result.err, ContainsRegex("^[^\n]*GPU[^\n]*\nThis debugger has no Python[^\n]*\n$"));
}

TEST_F(Values, ACrashIsAtTheUsersFrameWithLibrariesFolded) {
  const Path program = Tracker();
  const Result thrown =
      Batch({program, "--", "throw"}, {"run", "print lane", "bt", "bt -no-filters"});
  EXPECT_THAT(thrown, Prints(ContainsRegex(
                          "in main .*tracker.cc:30\n30\t[^\n]*\n[$]1 = std::optional.*\n"
                          "#0-#[0-9]+  [0-9]+ library frames[^\n]*\n#[0-9]+ [^\n]* in std::map<.*"
                          "tracker.cc:30\n#0 .*abort")));
  const Result threads =
      Batch({program, "--", "thread"}, {"run", "set print thread-events on", "run"});
  EXPECT_THAT(threads, Prints(ContainsRegex("^[^[]*(\\[Switching[^[]*)?SIGSEGV.*\\[New Thread")));

  environment_["GITHUB_ACTIONS"] = "";
  EXPECT_EQ(Jdbg({"run", program, "--results", "out", "--", "throw"}).code, 134);
  EXPECT_THAT(
      Read("work/out/failures/1-tracker.html"),
      ContainsRegex(
          "verdict\">[^\n]*\n<pre>terminate called[^\n]*\n +what..: +map::at</pre>\n<h2>Source.*"
          "guilty\"><b>30<"));
}

TEST_F(Values, AFailurePageHasNoColourCodes) {
  EXPECT_EQ(Jdbg({"run", ":/bin/sh", "--results", "out", "--", "-c",
                  R"(printf '\033[1;32mgreen\033[0m\n'; false)"})
                .code,
            1);
  EXPECT_THAT(Read("work/out/failures/1-sh.html"), HasSubstr("<pre>green\n</pre>"));
}

TEST_F(Values, SharedMemoryIsAnArrayAndTakesNoWatchpoint) {
  const Result result = Batch({"--core", UnpackDump("shared_overrun.debug")},
                              {"gpu array cells", "gpu array cells + 2 --size 8",
                               "gpu warp threadIdx.x", "watch cells[0]"});
  EXPECT_THAT(result.out, ContainsRegex("64 int32\n.*8 int32 in the GPU's shared memory\n.*"
                                        "to .31,0,0. +0 to 31, in steps of 1\n$"));
  EXPECT_THAT(result.err, HasSubstr("cells[0] is on the GPU, which has no watchpoints"));
}

TEST_F(Values, HelpHasJdbgsCommands) {
  EXPECT_THAT(Batch({Subject()}, {"help"}),
              Prints(ContainsRegex("breakpoints --.*jdbg adds:\ngpu threads.*logpoint")));
  EXPECT_THAT(Batch({Subject()}, {"help gpu array"}),
              Prints(ContainsRegex("^gpu array [^\n]*\n .*png\n$")));
  EXPECT_THAT(Batch({Subject()}, {"help catch"}),
              Prints(ContainsRegex("catch throw.*catch launch KERNEL")));
}

TEST_F(Values, AMisspeltFunctionGetsASuggestion) {
  for (const char* name : {"Sqaure", "square", "Squar"})
    EXPECT_THAT(Batch({Subject()}, {absl::StrCat("break ", name)}).err,
                HasSubstr("Did you mean Square?"))
        << name;
  EXPECT_THAT(Batch({Subject()}, {"break LoadedLater"}).err, Not(HasSubstr("mean")));
}

TEST_F(Values, AKernelsBreakpointKeepsItsLineAndItsThread) {
  PretendGpu("8.7");
  ASSERT_THAT(Shell("nvcc -g -G -o app " + SourcePath("tests/data/probes/far_thread.cu").string()),
              ExitsWith(0));
  EXPECT_THAT(
      Batch({"./app"}, {"break far_thread.cu:6 block 5 thread 7", "condition 1 x > 3",
                        "info breakpoints", "condition 1 block 9 if y > 1", "info breakpoints"}),
      Prints(
          ContainsRegex("far_thread.cu, line 6[.]\n.*threadIdx.x == 7 [^\n]*&& .x > 3.\n.*"
                        "if blockIdx.x == 9 && blockIdx.y == 0 && blockIdx.z == 0 && .y > 1.\n")));
}

TEST_F(Values, TheProjectsAndTheUsersCommandsRunFirst) {
  Write("work/jdbg.toml",
        "[debug]\ncommands = ['nonsense', '''define hello\necho from the project\\n\nend''']\n");
  environment_["HOME"] =
      Write("home/.gdbinit", "set pagination on\nlayout src\nset $own = 7\n").parent_path();
  const Result batch = Batch({Subject()}, {"hello", "print $own"});
  EXPECT_THAT(batch, Prints("from the project\n$1 = void\n"));
  EXPECT_THAT(batch.err, HasSubstr("jdbg.toml: nonsense: Undefined command"));
  Terminal terminal(
      JdbgCommand({"debug", Subject(), "--ex", "print $own", "--ex", "show pagination"}));
  terminal.Expect(R"(\$1 = 7\n.*is off)");
}

}  // namespace
}  // namespace jdbg::test
