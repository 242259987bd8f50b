// Variants, with the real nvcc and the stand-in driver, whose one kernel saves samples as a probe
// does. tests/gpu/probes.sh runs the real probes.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/recorded_faults.h"

namespace jdbg::test {
namespace {

class Trace : public RecordedFaults {
 protected:
  Trace() {
    Write("work/src/put.cuh", R"(__device__ inline void store(float* at, float value) {
  *at = value;
})");
    Write("work/src/put.cu", R"(#include "put.cuh"
__global__ void put(float* data, long index, float value) {
  float3 point{};
  store(data + index, value + point.x);
}
void Put(float* data, long index, float value) { put<<<2, 3>>>(data, index, value); })");
    Write("work/main.cu", R"(void Put(float*, long, float);
__global__ void other() {}
int main() {
  float* data; cudaMalloc(&data, 40);
  Put(data, 7, 0.1F); Put(data, 1, NAN); Put(data, 2, -4);
  return cudaDeviceSynchronize();
})");
    Write("work/jdbg.toml",
          absl::StrCat(
              "[launch.app]\nprogram = \"app\"\nenv = { FAKE_CUDA_10 = \"1\", LD_LIBRARY_PATH = \"",
              BuildPath("tests/memory_driver").string(), ":", Runtime(), "\" }\n"));
  }

  static std::string Runtime() { return BuildPath("tests/driver"); }
  static std::string LinkFlags() {
    return "-cudart none --cudadevrt none -L" + Runtime() + " -lcudart";
  }

  void DeployWithMake(const std::string& rules, Words options = {}) const {
    Write("work/Makefile", "LINK = " + LinkFlags() + "\n" + rules);
    options.insert(options.begin(), "deploy");
    ASSERT_THAT(Jdbg(options), ExitsWith(0));
  }

  Result TraceAt(const std::string& place, Words more = {"index", "value"}) const {
    more.insert(more.begin(), {"trace", "app", "--at", place});
    return Jdbg(more);
  }

  std::string BuildState() const {
    return Shell("find . -type f ! -path '*/locks/*' -printf '%p %s %T@\\n' | sort").out;
  }

  const std::string in_one_call_ = "app:\n\tnvcc main.cu src/put.cu -o app $(LINK)\n";
};

TEST_F(Trace, ShowsRangesAndRowsAndChangesNoFile) {
  DeployWithMake(in_one_call_);
  const std::string before = BuildState();
  EXPECT_THAT(TraceAt("put.cu:4"),
              Prints(ContainsRegex(
                  "^18 samples at put.cu:4, from 3 launches\n.*"
                  "index +1 +7 +3.33333 +0 +0\n +value +-4 +0.1 +-1.95 +6 +0\n.*"
                  "value is first nan in launch 2, block .0,0,0., thread .0,0,0., index = 1.*"
                  "1 +.1,0,0. +.2,0,0. +7 +0.1\n.*and 8 more")));
  EXPECT_EQ(BuildState(), before);
  EXPECT_THAT(TraceAt("put.cu:4", {"index", "value", "--max-samples", "5", "--json"}),
              Prints(ContainsRegex(R"("samples": 5,.*"dropped": 13,)")));

  EXPECT_THAT(TraceAt("put.cu:4", {"index", "max(value, 1.F)", "--save", "a.csv"}), ExitsWith(0));
  EXPECT_THAT(Read("work/a.csv"),
              testing::StartsWith(
                  "launch,block_x,block_y,block_z,thread_x,thread_y,thread_z,index,\"max(value, "
                  "1.F)\"\n1,0,0,0,0,0,0,7,0.1\n1,0,0,0,1,0,0,7,0.1\n"));
  EXPECT_THAT(TraceAt("put.cu:4", {"index", "value", "--save", "a.npy"}), ExitsWith(0));
  const std::string array = Read("work/a.npy");
  EXPECT_THAT(
      array,
      HasSubstr("('index', '<i8'), ('value', '<f4')], 'fortran_order': False, 'shape': (18,)"));
  EXPECT_EQ(array.size() - array.find('\n') - 1, 18 * (7 * 4 + 8 + 4));
}

TEST_F(Trace, WorksInAHeaderWithEachWayToBuild) {
  const auto has_samples = Prints(testing::StartsWith("18 samples at put.cuh:2"));
  const std::string objects =
      "app:\n\tnvcc $(F) main.cu\n\tcd src && nvcc -MD -MF put.d $(F) put.cu -o put.o\n"
      "\tnvcc main.o src/put.o -o app $(LINK)\n";
  DeployWithMake("F = -c\n" + objects, {"--profile", "release"});
  EXPECT_THAT(TraceAt("put.cuh:2", {"at", "value"}), has_samples);
  DeployWithMake("F = -c\n" + objects, {"--build-on", "board", "--profile", "lineinfo"});
  EXPECT_THAT(TraceAt("put.cuh:2", {"at", "value"}), has_samples);
  DeployWithMake(
      "F = -dc\n" +
      absl::StrReplaceAll(
          objects, {{"\tnvcc main.o",
                     "\tnvcc -dlink main.o src/put.o -o linked.o\n\tnvcc linked.o main.o"}}));
  EXPECT_THAT(TraceAt("put.cuh:2", {"at", "value"}), has_samples);

  std::filesystem::remove(folder_ / "Makefile");
  Write("work/CMakeLists.txt", absl::StrCat(R"(cmake_minimum_required(VERSION 3.18)
project(work LANGUAGES CXX CUDA)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
link_libraries()",
                                            Runtime(), R"(/libcudart.so)
add_library(kernels SHARED src/put.cu)
add_executable(app main.cu)
target_link_libraries(app kernels))"));
  ASSERT_THAT(Jdbg({"deploy", "--force"}), ExitsWith(0));
  EXPECT_THAT(TraceAt("src/put.cuh:2", {"at", "value"}), has_samples);
}

TEST_F(Trace, ASourceWithNothingPublicKeepsItsKernelsNames) {
  Write("work/hidden.cu", R"(namespace {
__global__ void clear(int* data) {
  data[0] = 0;
}
const int kDone = (clear<<<1, 1>>>(nullptr), 0);
})");
  DeployWithMake("app:\n\tnvcc -c hidden.cu\n\tnvcc hidden.o main.cu src/put.cu -o app $(LINK)\n");
  EXPECT_THAT(TraceAt("hidden.cu:3", {"data"}), Prints(HasSubstr("at hidden.cu:3")));
}

TEST_F(Trace, WhatCannotBeTracedHasItsCause) {
  DeployWithMake(in_one_call_);
  EXPECT_THAT(TraceAt("put.cu:4", {"valeu"}), FailsWith({"identifier \"valeu\" is undefined"}));
  EXPECT_THAT(TraceAt("put.cu:4", {"point"}), FailsWith({"name each of its fields"}));
  EXPECT_THAT(TraceAt("put.cu:4", {"--if", "index = 1"}), FailsWith({"would change"}));
  EXPECT_THAT(TraceAt("main.cu:5"), FailsWith({"is in CPU code"}));
  EXPECT_THAT(TraceAt("put.cu"), FailsWith({"FILE:LINE"}));
  EXPECT_THAT(TraceAt("none.cu:1"), FailsWith({"no file none.cu"}));
  EXPECT_THAT(TraceAt("put.cu:4", {"--save", "a.txt"}), FailsWith({".csv or .npy"}));
  EXPECT_THAT(Jdbg({"trace", ":/bin/true", "--at", "put.cu:4"}), FailsWith({"has not built true"}));
  Write("work/unused.cuh", "__device__ void f() {\n  return;\n}");
  EXPECT_THAT(TraceAt("unused.cuh:2", {}), FailsWith({"no GPU code of that line"}));
}

TEST_F(Trace, ConditionsAreCompiledAtTheStartAndKeepTheirNumbers) {
  PretendGpu("8.7");
  Write("board/usr/lib/libcuda.so.1", "");
  DeployWithMake(in_one_call_);
  const Result result = Batch(
      {"app"}, {"break put.cu:4 if isnan(value)", "break put.cuh:2 if vaule", "tbreak put pixel 4",
                "break main.cu:6 if data", "run", "break put.cu:4", "condition 3 index == 1",
                "info breakpoints", "delete 5 6", "run", "show environment JDBG_VARIANTS",
                "delete 1", "run", "show environment JDBG_VARIANTS"});
  EXPECT_THAT(result, Prints(ContainsRegex(
                          "Compiling 3 breakpoints.*Breakpoint 3 is now number 6.*"
                          "\n1 [^\n]*\n\tstop only if [^\n]* [|][|] .on the GPU: isnan.value.*"
                          "\n5 [^\n]*PENDING[^\n]*put.cu.?:4.*\n6 [^\n]*put.cu.?:3.*"
                          "JDBG_VARIANTS = .*JDBG_VARIANTS. not defined")));
  EXPECT_THAT(result.err,
              HasSubstr("Breakpoint 2 cannot run on the GPU: nvcc says error: identifier"));
}

TEST_F(Trace, ALogPointInAKernelPrintsItsSamples) {
  PretendGpu("8.7");
  Write("board/usr/lib/libcuda.so.1", "");
  DeployWithMake(in_one_call_);
  const Result result = Batch({"app"}, {R"(logpoint put.cu:4 "{index} gets {value}")", "run"});
  EXPECT_THAT(result,
              Prints(ContainsRegex("(7 gets 0.1\n){6}.*(1 gets nan\n){6}.*(2 gets -4\n){6}")));
  EXPECT_THAT(result.err, Not(HasSubstr("never stopped")));
}

TEST_F(Trace, TheRecorderStopsAtTheNthLaunch) {
  DeployWithMake(in_one_call_);
  EXPECT_THAT(Batch({"app"}, {"catch launch put 3", "run", "print index", "continue"}),
              Prints(ContainsRegex("^[^$]*Launch 3 of put.*[$]1 = 2\n.*exited normally")));
  EXPECT_THAT(
      Batch({"app"}, {"break Put", "run", "delete", "catch launch put", "continue", "print index",
                      "continue", "print index", "catch launch off", "continue"}),
      Prints(ContainsRegex("Launch 1 of.*= 7\n.*Launch 2 of.*= 1\n[^L]*exited normally")));
  EXPECT_THAT(Batch({"app", "--dump", "off"}, {"catch launch put 3"}).err,
              HasSubstr("needs the recorder"));
}

}  // namespace
}  // namespace jdbg::test
