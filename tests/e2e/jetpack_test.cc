// The main job with the tools of each JetPack, or the nearest that can be installed.
// docs/jetpacks.md says what stands in for what.

#include "tests/support/cuda_project.h"

namespace jdbg::test {
namespace {

struct JetPack {
  friend std::ostream& operator<<(std::ostream& out, const JetPack& jetpack) {
    return out << jetpack.name;
  }

  std::string name;
  std::string gpu;
  std::string cuda;
  // In the cache. Empty for the machine's own.
  std::string nvcc;
  std::string cmake;
  std::string cuda_gdb;
  // Of old_cores.tar.xz. Empty for today's layout.
  std::string dump;
};

class Matrix : public CudaProject, public ::testing::WithParamInterface<JetPack> {
 protected:
  Matrix() {
    const JetPack& tools = GetParam();
    PretendGpu(tools.gpu);
    Write("board/usr/local/cuda/version.txt", "CUDA Version " + tools.cuda);
    if (!tools.nvcc.empty()) {
      environment_["CUDACXX"] = CachePath(tools.nvcc) / "bin/nvcc";
      environment_["PATH"] += ":" + (CachePath(tools.nvcc) / "bin").string();
    }
    if (!tools.cmake.empty())
      std::filesystem::create_symlink(CachePath(tools.cmake) / "bin/cmake", At("bin/cmake"));
    environment_["JDBG_NVDISASM"] = CachePath("cuda-gdb/bin/nvdisasm");
  }

  static std::string Debugger() { return CachePath(GetParam().cuda_gdb) / "bin/cuda-gdb"; }

  void ExpectKernelsToStep(const Path& file) const {
    const std::string sm = "sm_" + std::string(GetParam().gpu).erase(1, 1);
    const Path dumper =
        CachePath(GetParam().nvcc.empty() ? "cuda-gdb" : "jetpack-6") / "bin/cuobjdump";
    EXPECT_THAT(Shell(dumper.string() + " --dump-elf " + file.string() +
                      " | grep -oE 'arch = .*|[.]debug_info' | sort -u"),
                Prints(".debug_info\narch = " + sm + "\n"));
  }
};

const auto kJetPackName = [](const auto& row) { return row.param.name; };

INSTANTIATE_TEST_SUITE_P(JetPack, Matrix,
                         ::testing::Values(JetPack{"5", "7.2", "11.4", "jetpack-6", "cmake-3.16",
                                                   "cuda-gdb-11/usr", "light"},
                                           JetPack{"6_0", "8.7", "12.2", "jetpack-6", "jetpack-6",
                                                   "jetpack-6", "r535"},
                                           JetPack{"Today", "8.7", "13.0", "", "", "cuda-gdb", ""}),
                         kJetPackName);

TEST_P(Matrix, BuildsTheExamplesAndTakesAKernelsConditionBeforeTheLaunch) {
  UseProject("examples/pipeline");
  ASSERT_THAT(Jdbg({"deploy", "--build-on", "board"}), Prints(HasSubstr("Programs: bin/pipeline")));
  ExpectKernelsToStep(Deployed("lib/plugins/libsmooth.so", "pipeline"));
  UseProject("examples/vectorAdd");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  ExpectKernelsToStep(Deployed("vectorAdd", "vectorAdd"));

  const Result session =
      Batch({"vectorAdd", "--debugger", Debugger()},
            {"break vectorAdd if threadIdx.x == 5", "break vectorAdd.cu:9 block 1 thread 3",
             "info breakpoints", "break copyToGpu", "run", "up", "print b._M_impl._M_start[353]"});
  EXPECT_THAT(session,
              Prints(ContainsRegex(
                  "\n1 +breakpoint.*if threadIdx.x == 5.*\n2 +breakpoint.*if blockIdx.x == 1.*"
                  "copyToGpu.*vectorAdd.cu.*[$]1 = [^\n]*706")));
  EXPECT_THAT(session.out, Not(HasSubstr("force-condition")));
}

TEST_P(Matrix, ExplainsAFault) {
  std::string dump = UnpackDump("shared_overrun.lineinfo");
  if (!GetParam().dump.empty()) {
    ASSERT_THAT(Shell("tar -xf " + SourcePath("tests/data/faults/old_cores.tar.xz").string()),
                ExitsWith(0));
    dump = "shared_overrun.lineinfo." + GetParam().dump + ".nvcudmp";
  }
  EXPECT_THAT(
      Jdbg({"explain", dump}),
      Prints(ContainsRegex("shared_overrun.cu:[0-9].*Thread +block .0,0,0., thread .1,0,0.")));
}

class OldJetPack : public CudaProject {
 protected:
  void BeXavier(const std::string& cuda) {
    PretendGpu("7.2");
    Write("board/etc/nv_tegra_release", "# R35 (release), REVISION: 4.1,");
    Write("board/usr/local/cuda/version.txt", "CUDA Version " + cuda);
  }
};

// The host has no runtime for ARM, and the board has that of its own toolkit.
TEST_F(OldJetPack, ACrossBuildWithCmake316ForGlibc231Starts) {
  AddOldBoard();
  environment_.erase("JDBG_TARGET");
  std::filesystem::create_symlink(CachePath("cmake-3.16/bin/cmake"), At("bin/cmake"));
  environment_["CUDACXX"] = CachePath("jetpack-6/bin/nvcc");
  environment_["CACHE"] = CachePath("");
  Write("old/usr/local/cuda/version.txt", "CUDA Version 12.2");
  ASSERT_THAT(
      Shell(R"sh(set -e; to=../old/usr/local/cuda-12.2/targets/aarch64-linux; mkdir -p $to/lib
      cp -rL "$CACHE/jetpack-6/targets/x86_64-linux/include" $to
      cp "$CACHE/arm-cudart/libcudadevrt.a" $to/lib
      cp "$CACHE/arm-cudart/libcudart.so.12" ../old/usr/lib/aarch64-linux-gnu
      echo 'INPUT(libcudart.so.12)' >$to/lib/libcudart_static.a)sh"),
      ExitsWith(0));
  UseProject("examples/vectorAdd");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "--dump", "off", "vectorAdd"}).err,
              HasSubstr("CUDA driver version is insufficient"));
}

TEST_F(OldJetPack, SlowNvcc11BuildsWhatCudaGdb11Reads) {
  BeXavier("11.2");
  environment_["CUDACXX"] = CachePath("nvcc-11/bin/nvcc");
  environment_["PATH"] += ":" + CachePath("nvcc-11/bin").string();
  std::filesystem::create_symlink(CachePath("cmake-3.16/bin/cmake"), At("bin/cmake"));
  UseProject("examples/vectorAdd");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  EXPECT_THAT(
      Batch({"vectorAdd", "--debugger", CachePath("cuda-gdb-11/usr/bin/cuda-gdb")},
            {"break vectorAdd.cu:9 if i == 5", "break copyToGpu", "run", "up", "info source",
             "print b._M_impl._M_start[353]"}),
      Prints(ContainsRegex("source file is [^\n]*vectorAdd.cu.*DWARF [2-4].*[$]1 = [^\n]*706")));
}

TEST_F(OldJetPack, ALaterCudasProgramIsRefusedUnlessTheBoardHasItsDriver) {
  BeXavier("11.4");
  ASSERT_THAT(Shell(CachePath("jetpack-6/bin/nvcc").string() + " -arch=sm_72 -g -G k.cu -o k"),
              ExitsWith(0));
  EXPECT_THAT(Jdbg({"deploy", "k"}), FailsWith({"k: is built with CUDA 12", "is for 11.4"}));
  BeXavier("12.2");
  Write("board/usr/local/cuda/compat/libcuda.so.1", "");
  EXPECT_THAT(Jdbg({"deploy", "k"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", ":/usr/bin/printenv", "--", "LD_LIBRARY_PATH"}),
              Prints(::testing::StartsWith("/usr/local/cuda/compat")));
}

TEST_F(OldJetPack, APcOfCodeThatIsAlignedTo16BytesIsGuessed) {
  ASSERT_THAT(
      Shell(CachePath("jetpack-6/bin/nvcc").string() + " -arch=sm_72 -lineinfo -cubin k.cu"),
      ExitsWith(0));
  environment_["JDBG_NVDISASM"] = CachePath("jetpack-6/bin/nvdisasm");
  for (const char* pc : {"0x7f00000010", "0x7f000000f0"})
    EXPECT_THAT(Jdbg({"symbolize", "k.cubin", pc}), Prints(HasSubstr("STG")));
}

TEST_F(OldJetPack, ADumpThatCannotShowEveryFaultSaysSo) {
  ASSERT_THAT(Shell("tar -xf " + SourcePath("tests/data/faults/old_cores.tar.xz").string()),
              ExitsWith(0));
  EXPECT_THAT(Jdbg({"explain", "spin_forever.lineinfo.r535.nvcudmp"}),
              Prints(AllOf(HasSubstr("may be missing"), Not(HasSubstr("No fault")))));
}

// The log is of cuda-gdb 12.2, which gives a lane's place as an offset.
TEST_F(OldJetPack, ALiveFaultHasItsThread) {
  environment_["JDBG_NVDISASM"] = CachePath("cuda-gdb/bin/nvdisasm");
  const Result result = Batch({"--replay", SourcePath("tests/data/sessions/fault_12_2.log")}, {});
  EXPECT_THAT(result.out + result.err,
              ContainsRegex("Thread +block .5,0,0., thread .77,0,0.*scatter.0x680"));
}

}  // namespace
}  // namespace jdbg::test
