#include "agent/probe/debuggers.h"
#include "agent/probe/gpus.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

class Probe : public Sandbox {
 protected:
  const Environment environment_ = {{"PATH", At("bin")}};
};

TEST_F(Probe, KnowsEachJetsonByItsChip) {
  for (const auto& [chip, sm] :
       {std::pair{"124", 32}, {"210", 53}, {"186", 62}, {"194", 72}, {"234", 87}, {"264", 110}}) {
    Write("proc/device-tree/compatible",
          std::string("acme,carrier") + '\0' + "nvidia,tegra" + chip + '\0');
    const auto gpus = agent::FindGpus(At(""), environment_);
    ASSERT_EQ(gpus.size(), 1) << chip;
    EXPECT_EQ(gpus[0].sm(), sm);
  }
}

TEST_F(Probe, AsksNvidiaSmiElsewhere) {
  EXPECT_THAT(agent::FindGpus(At(""), environment_), IsEmpty());
  WriteScript("bin/nvidia-smi", "echo '9.0, NVIDIA H100 80GB HBM3'; echo '12.0, Other'");
  const auto gpus = agent::FindGpus(At(""), environment_);
  ASSERT_EQ(gpus.size(), 2);
  EXPECT_EQ(gpus[0].name(), "NVIDIA H100 80GB HBM3");
  EXPECT_EQ(gpus[1].sm(), 120);
}

TEST_F(Probe, ReadsRealDebuggersVersions) {
  const v1::Debugger cuda = agent::ExamineDebugger(CudaGdb(), environment_);
  EXPECT_TRUE(cuda.cuda());
  EXPECT_EQ(cuda.version(), "13.1");
  const v1::Debugger old = agent::ExamineDebugger(CachePath("old-gdb/bin/gdb"), environment_);
  EXPECT_FALSE(old.cuda());
  EXPECT_EQ(old.version(), "8.3.1");
  EXPECT_THAT(agent::ExamineDebugger("/bin/true", environment_).problem(), HasSubstr("neither"));
}

TEST_F(Probe, PassesOverABrokenCudaGdbForOneThatIsNotOnThePath) {
  WriteScript("bin/cuda-gdb", "echo 'libtinfo.so.5: cannot open shared object file' >&2; exit 127");
  WriteScript("bin/gdb", "echo 'GNU gdb (Ubuntu 8.1.1-0ubuntu1) 8.1.1'");
  WriteScript("usr/local/cuda-10.2/bin/cuda-gdb",
              "echo 'NVIDIA (R) CUDA Debugger'; echo '10.2 release'; echo 'GNU gdb (GDB) 7.12'");
  const auto debuggers = agent::FindDebuggers(At(""), environment_);
  ASSERT_EQ(debuggers.size(), 2);
  EXPECT_THAT(debuggers[0].problem(), HasSubstr("libtinfo.so.5"));
  EXPECT_TRUE(debuggers[1].cuda());
  EXPECT_EQ(debuggers[1].version(), "10.2");
}

}  // namespace
}  // namespace jdbg::test
