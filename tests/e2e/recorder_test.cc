// From a GPU fault to its launch, with a stand-in driver and recorded dumps. tests/gpu/recorder.sh
// does this with a real driver.

#include <csignal>

#include "absl/strings/str_cat.h"
#include "tests/support/stand_in_driver.h"

namespace jdbg::test {
namespace {

std::string LauncherLine(const char* mark) { return MarkedLine("tests/driver/launcher.cc", mark); }

class Recorder : public StandInDriver {
 protected:
  // With the real nvcc, and so with its stubs between the user's line and the runtime.
  void BuildCuda(const Path& source, const std::string& flags = "-O3 -g") const {
    ASSERT_THAT(
        Shell(absl::StrCat("PATH=$PATH:/usr/local/cuda/bin; ${CUDACXX:-nvcc} -o app ", flags, " '",
                           source.string(), "' -cudart none --cudadevrt none -L",
                           DriverFolder().string(), " -lcudart")),
        ExitsWith(0));
  }

  // The dump of scatter<<<16, 128>>>(0x7fa52de00000, 2048, 1L << 34).
  Result RunToDump(int launch, Words more = {}) const {
    more.insert(more.end(),
                {"./app", "--env", "FAKE_CUDA_ADDRESS=0x7fa52de00000", "--env",
                 "FAKE_CUDA_DUMP=" + (folder_ / UnpackDump("one_thread_write.lineinfo")).string()});
    return RunFaulting(launch, more);
  }

  // A program with that kernel's name.
  void BuildScatter(const std::string& code) const {
    BuildCuda(Write("work/app.cu", "__global__ void scatter(float*, int, long) {}\n" + code));
  }

  Result Launcher(int launch, const std::string& mode) const {
    return RunFaulting(launch, {BuildPath("tests/launcher"), "--", mode});
  }

  const std::string freed_ =
      absl::StrCat(LauncherLine("launch"), ".*main at [^\n]*", LauncherLine("second"),
                   ".*0x20000000: 4,000 bytes, allocated at ", LauncherLine("allocate"),
                   ", freed at :", Path(LauncherLine("free")).extension().string().substr(4));
};

TEST_F(Recorder, AFaultHasItsLaunchAndArguments) {
  for (const char* flags : {"-O3 -g", "-g -G"}) {
    BuildCuda(SourcePath("tests/data/faults/one_thread_write.cu"), flags);
    for (const char* age : {"FAKE_CUDA_10=1", "FAKE_CUDA_13=1"}) {
      const Result result = RunToDump(1, {"--env", age});
      EXPECT_EQ(result.code, 123);
      EXPECT_THAT(
          result.err,
          ContainsRegex("launched it here: launch 1\n.*> +13 . +scatter<<<.*"
                        "1: float. = 0x7fa52de00000: 8,192 bytes, allocated at "
                        "one_thread_write.cu:12\n +2: int = 2048\n +3: long = 17179869184\n"));
    }
  }
  // A colleague has neither the symbols nor the source.
  environment_["JDBG_HOME"] = At("colleague");
  const v1::HostLaunch launch = Explain(bundle_).fault().launch();
  EXPECT_EQ(launch.number(), 1);
  ASSERT_EQ(launch.frames_size(), 1);
  EXPECT_EQ(launch.frames(0).function(), "main");
  EXPECT_EQ(launch.frames(0).location().line(), 13);
  EXPECT_EQ(launch.arguments(0).allocation().bytes(), 8192);
  EXPECT_THAT(Jdbg({"explain", "--json", bundle_}), Prints(HasSubstr(R"("number": 1,)")));
}

TEST_F(Recorder, TheDumpsArgumentsPickOneOfManyLaunches) {
  BuildScatter(R"(__noinline__ void preview(float* out) { scatter<<<16, 128>>>(out, 2048, 5); }
      __attribute__((noinline)) void archive(float* out, long at) { scatter<<<16, 128>>>(out, 2048, at); }
      int main() {
        float* out; cudaMalloc(&out, 8192);
        for (int i = 0; i < 5000; ++i) archive(out, i == 4211 ? 1L << 34 : 7), preview(out);
        return cudaDeviceSynchronize();
      })");
  EXPECT_THAT(
      RunToDump(1).err,
      ContainsRegex(
          "here: launch 8423\n.*Call chain +archive[^\n]*app.cu:3\n +main at [^\n]*app.cu:6\n"));
}

TEST_F(Recorder, LaunchesThatCannotBeToldApartAreAllNamed) {
  BuildScatter(R"(int main() {
        float* out; cudaMalloc(&out, 8192);
        scatter<<<16, 128>>>(out, 2048, 1L << 34); cudaDeviceSynchronize();
        scatter<<<16, 128>>>(out, 2048, 1L << 34);
        scatter<<<16, 128>>>(out, 2048, 1L << 34);
        scatter<<<8, 128>>>(out, 2048, 1L << 34);
        return cudaDeviceSynchronize();
      })");
  EXPECT_EQ(RunToDump(2).code, 123);
  const v1::Explanation explanation = Explain(bundle_);
  EXPECT_FALSE(explanation.fault().has_launch());
  ASSERT_EQ(explanation.launches_in_flight_size(), 2);
  EXPECT_EQ(explanation.launches_in_flight(0).location().line(), 5);
  EXPECT_EQ(explanation.launches_in_flight(1).location().line(), 6);
}

TEST_F(Recorder, AGraphsNodeHasItsCaptureAndItsFreedMemory) {
  BuildScatter(R"(int main() {
        float* out; cudaMalloc(&out, 8192);
        cudaStream_t s; cudaGraph_t graph; cudaGraphExec_t other, step; cudaStreamCreate(&s);
        cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
        scatter<<<16, 128, 0, s>>>(out, 2048, 1L << 34);
        cudaStreamEndCapture(s, &graph); cudaGraphInstantiate(&other, graph); cudaGraphDestroy(graph);
        cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
        scatter<<<16, 128, 0, s>>>(out, 2048, 3);
        scatter<<<16, 128, 0, s>>>(out, 2048, 1L << 34);
        cudaStreamEndCapture(s, &graph); cudaGraphInstantiate(&step, graph); cudaGraphDestroy(graph);
        cudaGraphLaunch(step, s); cudaStreamSynchronize(s);
        cudaFree(out);
        cudaGraphLaunch(step, s);
        return cudaDeviceSynchronize();
      })");
  EXPECT_THAT(
      RunToDump(2).err,
      ContainsRegex("in a graph: launch 2\n.*> +14 .*Captured in +main at [^\n]*app.cu:10\n.*"
                    "8,192 bytes, allocated at app.cu:3, freed at :13\n"));
}

TEST_F(Recorder, AHangHasItsLaunch) {
  BuildCuda(SourcePath("tests/data/faults/spin_forever.cu"));
  const Result result = RunFaulting(
      1, {"./app", "--timeout", "1", "--env", "FAKE_CUDA_HANG=1", "--env",
          "FAKE_CUDA_ADDRESS=0x7fb0dde00000", "--env",
          "FAKE_CUDA_DUMP=" + (folder_ / UnpackDump("spin_forever.lineinfo")).string()});
  EXPECT_EQ(result.code, 124);
  EXPECT_THAT(result.err, ContainsRegex("launched waitForFlag here.*> +13 .*384 at a barrier.*"
                                        "CPU's threads stand.*spin_forever.cu:14"));
}

TEST_F(Recorder, WithNoDumpItNamesWhatWasInFlight) {
  const Result freed = Launcher(2, "freed");
  EXPECT_EQ(freed.code, 123);
  EXPECT_THAT(freed.err, ContainsRegex("GPU fault: illegal address in scale.float., int, "
                                       "float.\n.*error 700.*here: launch 2\n.*" +
                                       freed_ + "\n +2: int = -1000\n +3: float = 0.5\n"));
  EXPECT_THAT(Launcher(2, "host").err, ContainsRegex("1: float. = 0x[0-9a-f]+: host memory\n"));
  EXPECT_THAT(Launcher(2, "struct").err,
              HasSubstr("at byte 8: 0x20000008: 8 bytes into 4,000 bytes"));
  EXPECT_THAT(Launcher(2, "coroutine").err, HasSubstr(LauncherLine("coroutine")));
  EXPECT_THAT(Launcher(2, "fork").err, ContainsRegex("launch 1\n.*" + LauncherLine("second")));
  EXPECT_THAT(Launcher(2, "threads").err,
              ContainsRegex("launch 7590[0-9], or one of 409[0-9] later.*" + LauncherLine("work") +
                            ".*16 bytes, allocated at launcher.cc:[0-9]+\n"));
  EXPECT_THAT(Jdbg({"run", BuildPath("tests/launcher"), "--env", "FAKE_CUDA_FAULT=2", "--dump",
                    "off", "--", "freed"}),
              ExitsWith(0));
}

TEST_F(Recorder, AProgramThatOnlyTheBoardHasGetsItsLines) {
  EXPECT_THAT(RunFaulting(2, {":" + BuildPath("tests/launcher").string(), "--", "freed"}).err,
              ContainsRegex(freed_));
}

TEST_F(Recorder, ARefusedLaunchFailsTheRunUnlessItFallsBack) {
  BuildCuda(SourcePath("tests/data/bugs/big_tile.cu"));
  environment_["GITHUB_ACTIONS"] = "true";
  const Result result = RunFaulting(0, {"./app", "--results", "results"});
  EXPECT_EQ(result.code, 123);
  EXPECT_THAT(result.err,
              ContainsRegex("Launch refused: transpose.*65536 bytes.*never ran.*> +6 "));
  EXPECT_THAT(result.out + result.err, ContainsRegex("::error [^\n]*big_tile.cu,line=6"));
  EXPECT_THAT(Shell("cat results/*/*.html"), Prints(HasSubstr("Launch refused")));
  environment_.erase("GITHUB_ACTIONS");
  EXPECT_THAT(RunFaulting(0, {"./app", "--env", "JDBG_EXPECT_FAULT=refused launch of transpose"}),
              ExitsWith(0));

  EXPECT_THAT(Launcher(0, "refused").err, HasSubstr("A block has 2048 threads"));
  for (const char* mode : {"smaller", "other"}) {
    const Result fell_back = Launcher(0, mode);
    EXPECT_EQ(fell_back.code, 0);
    EXPECT_THAT(fell_back.err,
                ContainsRegex("warning: refused launch of shift.*" + LauncherLine("launch")));
  }
}

TEST_F(Recorder, TheBoardsNvdisasmServesWhereTheHostsCannot) {
  BuildCuda(SourcePath("tests/data/faults/one_thread_write.cu"));
  ASSERT_THAT(Jdbg({"target", "add", "b", "--via", "env", "--no-root", "--agent-home", At("b")}),
              ExitsWith(0));
  environment_["JDBG_NVDISASM"] = "/bin/false";
  EXPECT_THAT(RunToDump(1, {"-t", "local"}).err, HasSubstr("cannot read this code"));
  EXPECT_THAT(RunToDump(1, {"-t", "b"}).err, ContainsRegex("Instruction +STG"));
}

TEST_F(Recorder, AGpuThatCannotPreemptIsAskedForNoDump) {
  const Words print = {":/usr/bin/printenv", "--", "CUDA_ENABLE_USER_TRIGGERED_COREDUMP"};
  Write("board/proc/device-tree/compatible", "nvidia,tegra186");
  EXPECT_THAT(RunFaulting(0, print), Prints("1\n"));
  Write("board/proc/device-tree/compatible", "nvidia,tegra210");
  EXPECT_THAT(RunFaulting(0, print), ExitsWith(1));
}

TEST_F(Recorder, ARefusalCountsAfterManyOthers) {
  const Result result = Launcher(0, "late");
  EXPECT_EQ(result.code, 123);
  EXPECT_THAT(result.err, ContainsRegex("Launch refused: shift.*A block has 2048 threads"));
}

TEST_F(Recorder, AnInstalledProgramIsTheUsersOwnIfItHasDebugInformation) {
  ASSERT_THAT(Shell("mkdir site-packages && cd site-packages && cp " +
                    BuildPath("tests/launcher").string() + " own && strip -o other own"),
              ExitsWith(0));
  const std::string folder = ":" + (folder_ / "site-packages/").string();
  EXPECT_EQ(RunFaulting(0, {folder + "own", "--", "refused"}).code, 123);
  EXPECT_EQ(RunFaulting(0, {folder + "other", "--", "refused"}).code, 0);
}

TEST_F(Recorder, AnotherKernelIsAFallbackOnlyAfterACheck) {
  BuildCuda(Write("work/app.cu", R"(namespace steps {
      template <int N> __global__ void scale(float* data) {}
      }
      int main(int count, char**) {
        if (count == 1) {
          steps::scale<1><<<1, 2048>>>(nullptr);
          steps::scale<2><<<1, 32>>>(nullptr);
          return 0;
        }
        steps::scale<3><<<1, 2048>>>(nullptr);
        if (cudaGetLastError() != cudaSuccess) steps::scale<4><<<1, 32>>>(nullptr);
      })"));
  const Result pipeline = RunFaulting(0, {"./app"});
  EXPECT_EQ(pipeline.code, 123);
  EXPECT_THAT(pipeline.err, ContainsRegex("Call chain +main at [^\n]*app.cu:6\n"));
  EXPECT_THAT(RunFaulting(0, {"./app", "--", "checks"}), ExitsWith(0));
}

TEST_F(Recorder, ManyProcessesTakeBoundedMemoryAndLoseNoRefusal) {
  const Path script = WriteScript("many", R"sh(
      "$1" refused; for i in $(seq 20); do "$1" none; done
      count() { ls "${LD_PRELOAD%/*}" | grep -c recording; }
      for i in $(seq 300); do [ "$(count)" -gt 4 ] || break; sleep 0.1; done
      count; echo "${LD_PRELOAD%/*}" >&2)sh");
  const Result result = RunFaulting(0, {script, "--", BuildPath("tests/launcher")});
  EXPECT_THAT(result, ExitsWith(123, "4\n"));
  EXPECT_FALSE(IsFolder(result.err.substr(0, result.err.find('\n'))));
}

TEST_F(Recorder, PassesOnWhatItDoesNotUnderstand) {
  EXPECT_THAT(Launcher(0, "look-up"), Prints("1 1 1 1\n"));
  // With no room for a recording.
  EXPECT_THAT(RunFaulting(0, {":/bin/sh", "--", "-c", R"(ulimit -f 1; exec "$0" coroutine)",
                              BuildPath("tests/launcher")}),
              Prints("0\n"));
}

TEST_F(Recorder, ADebuggerShowsTheLaunchesInFlight) {
  const Words commands = {"break cuMemFree_v2",     "run freed", "delete",
                          "break cuCtxSynchronize", "continue",  "gpu launches"};
  EXPECT_THAT(Batch({BuildPath("tests/launcher")}, commands), Prints(ContainsRegex(freed_)));
  EXPECT_THAT(Batch({BuildPath("tests/launcher"), "--dump", "off"}, commands).err,
              HasSubstr("No launch is recorded"));
  // After a call has told of a fault.
  EXPECT_THAT(Batch({BuildPath("tests/launcher"), "--env", "FAKE_CUDA_FAULT=2"},
                    {"break exit", "run freed", "gpu launches"}),
              Prints(ContainsRegex(freed_)));
}

TEST_F(Recorder, LoadsOnTheOldestGlibc) {
  const std::string root = CachePath("old-glibc/x86_64-conda-linux-gnu/sysroot");
  const std::string build =
      absl::StrCat("gcc -xc++ -g -fno-exceptions -fno-threadsafe-statics --sysroot ", root, " -B",
                   root, "/usr/lib64 -L", root, "/usr/lib64 -Wl,--disable-new-dtags,-rpath,", root,
                   "/lib64:'", folder_.string(), "' ", SourcePath("tests/driver").string());
  ASSERT_THAT(
      Shell(absl::StrCat(
          build, "/driver.cc -shared -fPIC -Wl,-Bsymbolic,-soname,libcuda.so.1 -o libcuda.so.1 && ",
          build, "/launcher.cc -xnone libcuda.so.1 -ldl -lpthread -o old -Wl,--dynamic-linker,",
          root, "/lib64/ld-2.17.so")),
      ExitsWith(0));
  const auto run = [&](const char* mode) {
    return RunFaulting(2, {":" + (folder_ / "old").string(), "--", mode});
  };
  EXPECT_THAT(run("look-up"), Prints("1 1 1 1\n"));
  EXPECT_THAT(run("threads").err, HasSubstr(LauncherLine("work")));
  EXPECT_THAT(run("crash").err, ContainsRegex("SIGSEGV.*" + LauncherLine("crash")));
}

TEST_F(Recorder, WorksOn32BitArm) {
  WriteScript("bin/uname", "echo armv7l");
  ASSERT_THAT(Jdbg({"target", "add", "tk1", "--agent-home", At("tk1"), "--via",
                    "env PATH=" + At("bin").string() + ":/usr/bin:/bin"}),
              ExitsWith(0));
  UseProject("tests/driver");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  const auto run = [&](const char* mode) {
    return Jdbg({"run", "launcher", "--env", "FAKE_CUDA_FAULT=2", "--", mode});
  };
  EXPECT_THAT(run("look-up"), Prints("1 1 1 1\n"));
  EXPECT_THAT(run("freed").err, ContainsRegex(freed_ + "\n +2: int = -1000\n"));
  // QEMU keeps the program's memory at other addresses than the agent is told, so it has no lines.
  EXPECT_THAT(run("crash").err, HasSubstr("SIGSEGV, a bad access at address 0x5\n"));
}

}  // namespace
}  // namespace jdbg::test
