#include "agent/compilers/flag_rewriter.h"

#include "absl/strings/str_join.h"
#include "base/shell.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

class FlagRewriter : public ::testing::Test {
 protected:
  FlagRewriter() {
    rules_.set_profile("debug");
    rules_.set_sm(87);
  }

  // The new line, and after a bar what was overridden.
  std::string Rewrite(const std::string& line) const {
    const std::vector<std::string> words = ShellSplit(line).value();
    const agent::CompilerCall call =
        agent::ApplyRules(rules_, {words.front(), {words.begin() + 1, words.end()}});
    return call.program.string() + " " + absl::StrJoin(call.arguments, " ") + " |" +
           absl::StrJoin(call.overridden, ",");
  }

  v1::CompilerRules rules_;
  const std::string gpu_ = " -gencode=arch=compute_87,code=sm_87";
  const std::string debug_ = gpu_ + " -g -G -Xfatbin=-compress=false";
};

TEST_F(FlagRewriter, EveryWayToNameAGpuGivesWay) {
  for (const char* flags :
       {"-arch sm_35", "-arch=sm_35", "--gpu-architecture=compute_35 -code sm_35",
        "-gencode arch=compute_35,code=sm_35 -gencode=arch=compute_87,code=sm_87",
        "'--generate-code=arch=compute_35,code=[compute_35,sm_35]'"}) {
    EXPECT_EQ(Rewrite(std::string("nvcc -G ") + flags + " k.cu"), "nvcc k.cu" + debug_ + " |sm_35");
  }
  EXPECT_THAT(Rewrite("nvcc -arch=sm_87a k.cu"), HasSubstr("compute_87a,code=sm_87a"));
  rules_.set_sm(0);
  EXPECT_THAT(Rewrite("nvcc -arch=sm_75 k.cu"), HasSubstr("-arch sm_75"));
}

TEST_F(FlagRewriter, WhatClashesWithDebuggingGoesAndTheRestStays) {
  EXPECT_EQ(
      Rewrite("nvcc -O3 -lineinfo -dlto --ptxas-options=-O3,-v -Xptxas -O2 -Xcompiler '-s,-fPIC' "
              "-Xcompiler '-Wall -Wextra' -DG=-G k.cu"),
      "nvcc -O3 -Xptxas -v -Xcompiler -fPIC -Xcompiler -Wall -Wextra -DG=-G k.cu" + debug_ +
          " |-Xptxas -O2,-Xptxas -O3,-dlto,-s,optimised kernels");
  EXPECT_EQ(Rewrite("g++ -O2 -s -c a.cc"), "g++ -O2 -c a.cc -g |-s");
}

TEST_F(FlagRewriter, TheOtherProfilesHoldToo) {
  rules_.set_profile("lineinfo");
  rules_.set_needs_dwarf_4(true);
  EXPECT_EQ(Rewrite("nvcc -g -G -Xptxas -O3 k.cu"),
            "nvcc -g -Xptxas -O3 k.cu" + gpu_ +
                " -lineinfo -Xfatbin=-compress=false -Xcompiler=-gdwarf-4 |-G");
  EXPECT_EQ(Rewrite("gcc-12 -g -c a.c"), "gcc-12 -g -c a.c -gdwarf-4 |");
  rules_.set_profile("release");
  EXPECT_EQ(Rewrite("nvcc -G k.cu"), "nvcc k.cu" + gpu_ + " |-G");
}

TEST_F(FlagRewriter, QuestionsPtxAndOtherProgramsAreLeftAlone) {
  for (const std::string line : {"nvcc --version", "nvcc -ptx -arch compute_52 -lineinfo k.cu",
                                 "gcc-ar -s x.a", "g++ -E a.cc"})
    EXPECT_EQ(Rewrite(line), line + " |");
}

TEST_F(FlagRewriter, ACrossBuildGetsTheBoardsCompilersAndCuda) {
  v1::CompilerRules::Cross& cross = *rules_.mutable_cross();
  for (const char* word : {"/right/nvcc", "-ccbin", "arm-g++"}) cross.add_nvcc(word);
  cross.set_cuda_folder("/arm");
  cross.set_cxx("arm-g++");
  EXPECT_EQ(Rewrite("/wrong/nvcc -ccbin g++ a.o -L/usr/local/cuda/lib64"),
            "/right/nvcc -ccbin arm-g++ a.o -L/arm/lib" + debug_ + " |");
  EXPECT_EQ(Rewrite("x86_64-linux-gnu-g++-12 -march=native /usr/local/cuda-12/lib64/libcudart.so "
                    "-I /usr/local/cuda/include -Wl,-rpath,/usr/local/cuda/lib64"),
            "arm-g++ /arm/lib/libcudart.so -I /arm/include -Wl,-rpath,/usr/local/cuda/lib64 "
            "|-march=native");
}

}  // namespace
}  // namespace jdbg::test
