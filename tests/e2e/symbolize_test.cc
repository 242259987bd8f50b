#include "absl/strings/str_cat.h"
#include "tests/support/recorded_faults.h"

namespace jdbg::test {
namespace {

class Symbolize : public RecordedFaults {
 protected:
  // Two kernels in one module, each with its own inlined calls.
  void Build(const std::string& flags) {
    Write("work/sampler.cuh", Read(SourcePath("tests/data/faults/sampler.cuh")));
    Write("work/two.cu", R"(#include "sampler.cuh"
__global__ void first(const float* in, long pitch, float* out) { *out = sample(in, pitch, 1, 2); }
template <int N>
__global__ void second(const float* in, float* out) {
  out[1] = N;
  *out = fetch(in, threadIdx.x);
}
int main() { second<3><<<1, 1>>>(nullptr, nullptr); }
)");
    ASSERT_THAT(Shell("PATH=$PATH:/usr/local/cuda/bin; ${CUDACXX:-nvcc} two.cu " + flags),
                ExitsWith(0));
  }

  // What jdbg says of the kernel's one load from global memory. It tries every offset.
  std::string LoadOf(const std::string& file, const std::string& kernel) {
    std::string log;
    for (int offset = 0; offset < 0x1000; offset += 16)
      absl::StrAppend(&log, "<", kernel, "+", offset, ">\n");
    Write("work/log", log);
    return Shell("jdbg symbolize " + file +
                 " --sm 90 <log | awk '/^</ { all = \"\" } { all = all $0 RS } "
                 "/: LDG?\\.E/ { printf \"%s\", all }'")
        .out;
  }
};

TEST_F(Symbolize, ReadsCubinsProgramsAndLibraries) {
  for (const char* flags :
       {"-arch=sm_90 -lineinfo -cubin", "-arch=sm_90 -G -Xfatbin=-compress=false",
        "-gencode arch=compute_87,code=sm_87 -gencode arch=compute_90,code=sm_90 -lineinfo "
        "-shared -Xcompiler -fPIC -Xfatbin=-compress-all",
        "-arch=sm_90 -lineinfo -Xfatbin=-compress-all --compress-mode=speed"}) {
    SCOPED_TRACE(flags);
    Build(absl::StrCat(flags, " -o built"));
    EXPECT_THAT(LoadOf("built", "first"),
                ContainsRegex("^<[^<]*fetch<float>.*sampler.cuh:5, inlined\n.*sample<float>.*"
                              "sampler.cuh:10, inlined\n.*first.*two.cu:2\n.*return image"));
    EXPECT_THAT(LoadOf("built", "second"),
                ContainsRegex("sampler.cuh:5, inlined\n[^\n]*second<3>[^\n]*two.cu:6\n"));
  }
}

TEST_F(Symbolize, TakesAKernelAndOffsetOrAPcWithItsDump) {
  const std::string dump = UnpackDump("one_thread_write.debug");
  const auto finds_it =
      Prints(ContainsRegex("scatter.*one_thread_write.cu:5\n +scatter.0x680 for sm_90: ST.E desc"));
  for (Words place : std::vector<Words>{{"0x7f10df7ac880"},
                                        {"scatter+0x680"},
                                        {"scatter", "0x680"},
                                        {"_Z7scatterPfil+1664"},
                                        {"scatter(float *, int, long) + 1664"}}) {
    place.insert(place.begin(), {"symbolize", dump});
    EXPECT_THAT(Jdbg(place), finds_it);
  }
  EXPECT_THAT(Jdbg({"symbolize", dump, "scatter+0x680", "--json"}),
              Prints(HasSubstr(R"("line": 5)")));
  EXPECT_THAT(Jdbg({"symbolize", dump, "0x2416df0"}), FailsWith({"not in this dump's GPU code"}));
  EXPECT_THAT(Jdbg({"symbolize", dump, "scatter+0x68000"}),
              FailsWith({"no instruction at 0x68000"}));
  EXPECT_THAT(Jdbg({"symbolize", dump, "gather+0x10"}),
              FailsWith({"no kernel or device function 'gather'"}));
  EXPECT_THAT(Jdbg({"symbolize", Subject(), "main+0"}), FailsWith({"has no GPU code"}));
}

TEST_F(Symbolize, PicksTheTemplateInstanceThatALogNames) {
  Write("work/a.cu", R"(template <class T, unsigned A, int B, bool C>
      __global__ void tile(T* out) { out[A] = B + C; }
      void use(float* f, int* i) {
        tile<float, 12, 21, true><<<1, 1>>>(f), tile<float, 21, 12, true><<<1, 1>>>(f);
        tile<float, 12, 21, false><<<1, 1>>>(f), tile<int, 12, 21, true><<<1, 1>>>(i);
      })");
  ASSERT_THAT(Shell("PATH=$PATH:/usr/local/cuda/bin; ${CUDACXX:-nvcc} -lineinfo -cubin a.cu"),
              ExitsWith(0));
  const auto log = [](const std::string& number) {
    return "=========     at void tile<float, (unsigned int)12, (int)" + number +
           ", (bool)1>(T1 *)+0x10\n";
  };
  const std::string found = Jdbg({"symbolize", "a.cubin"}, log("21")).out;
  EXPECT_THAT(found, HasSubstr("jdbg: void tile<float, 12u, 21, true>"));
  EXPECT_EQ(found.find(" for sm_"), found.rfind(" for sm_"));
  const Result missing = Jdbg({"symbolize", "a.cubin"}, log("22"));
  EXPECT_EQ(missing.out, log("22"));
  EXPECT_THAT(missing.err, HasSubstr("only other instances"));
}

TEST_F(Symbolize, AnnotatesEachToolsOutputAndKeepsEveryLine) {
  const std::string dump = UnpackDump("one_thread_write.debug");
  for (const std::string line :
       {"The exception was triggered at PC 0x7f10df7ac880",
        "*> 0x00007f10df7ac880 <_Z7scatterPfil+1664>:\tST.E",
        "=========     at scatter(float *, int, long)+0x680",
        "=========     at 0x680 in /src/a.cu:5:scatter(float *, int, long)",
        "=========     at 0x00000680 in scatter(float*, int, long)\r",
        "=========     Device Frame:scatter(float*, int, long) (scatter(float*, int, long) : "
        "0x680)"}) {
    EXPECT_THAT(Jdbg({"symbolize", dump},
                     "\xff before\n" + line + "\nAddress 0x7f20d7e00000 is out of bounds\n"),
                Prints(::testing::StartsWith("\xff before\n" + line +
                                             "\n    jdbg: scatter(float*, int, long) at "
                                             "/src/faults/one_thread_write.cu:5\n")));
  }
}

TEST_F(Symbolize, MarksItsGuessesAtABarePc) {
  std::filesystem::copy(SourcePath("tests/data/faults/one_thread_write.cu"), folder_ / "two.cu");
  ASSERT_THAT(Shell("PATH=$PATH:/usr/local/cuda/bin; ${CUDACXX:-nvcc} two.cu -arch=sm_90 -lineinfo "
                    "-cubin -o a.cubin"),
              ExitsWith(0));
  const std::string store =
      Shell("nvdisasm -c a.cubin | sed -nE 's,.*/\\*([0-9a-f]+)\\*/ +STG.*,\\1,p'").out;
  const Result result =
      Jdbg({"symbolize", "a.cubin",
            absl::StrCat("0x", absl::Hex(0x2416e00 + std::stoi(store, nullptr, 16)))});
  EXPECT_THAT(
      result,
      Prints(ContainsRegex("guess 1:\n +scatter[^\n]*two.cu:5\n[^\n]*\n[^\n]*STG.*guess 2:")));
  EXPECT_THAT(result.err, HasSubstr("those are guesses"));
}

}  // namespace
}  // namespace jdbg::test
