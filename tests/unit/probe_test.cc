#include "agent/probe/debuggers.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

class Probe : public Sandbox {
 protected:
  const Environment environment_ = {{"PATH", At("bin")}};
};

TEST_F(Probe, ReadsRealDebuggersVersions) {
  const v1::Debugger cuda = agent::ProbeDebugger(CudaGdb(), environment_);
  EXPECT_TRUE(cuda.cuda());
  EXPECT_EQ(cuda.version(), "13.1");
  const v1::Debugger old = agent::ProbeDebugger(CachePath("old-gdb/bin/gdb"), environment_);
  EXPECT_FALSE(old.cuda());
  EXPECT_EQ(old.version(), "8.3.1");
  EXPECT_THAT(agent::ProbeDebugger("/bin/true", environment_).problem(), HasSubstr("neither"));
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
