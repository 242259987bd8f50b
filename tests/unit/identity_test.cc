// What the agent makes of each made-up board, sound and broken.

#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "agent/probe/checks.h"
#include "agent/probe/describe.h"
#include "agent/probe/gpu_access.h"
#include "agent/probe/identity.h"
#include "client/lib/board/status_view.h"
#include "tests/support/made_up_board.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

using v1::Finding;

class Probing : public Sandbox {
 protected:
  v1::DescribeResponse DescribeAll() {
    v1::DescribeRequest request;
    request.add_environment("PATH=" + At("bin").string());
    request.set_identity(true);
    request.set_gpus(true);
    request.set_telemetry(true);
    return agent::DescribeBoard(system_, request);
  }

  std::string Summary() {
    const v1::DescribeResponse board = DescribeAll();
    return DescribeIdentity(board.identity()) + ", " + DescribeGpus(board.gpus());
  }

  const MadeUpBoard board_{At("board")};
  const agent::System system_{board_.root()};
};

class EachTree : public Probing, public ::testing::WithParamInterface<Generation> {
 protected:
  EachTree() { board_.Boot(GetParam()); }
};

TEST_P(EachTree, IsIdentified) {
  const std::map<std::string, std::string> summaries = {
      {"TK1", "Jetson TK1, JetPack 1.0 to 3.1 (L4T 21.5.0), CUDA 6.5, Tegra K1 (sm_32)"},
      {"TX1", "Jetson TX1, JetPack 3.3 (L4T 28.2.1), CUDA 9.0, Tegra X1 (sm_53)"},
      {"Nano", "Jetson Nano, JetPack 4.6.6 (L4T 32.7.6), CUDA 10.2, Tegra X1 (sm_53)"},
      {"TX2", "Jetson TX2, JetPack 4.4.1 (L4T 32.4.4), CUDA 10.2, Tegra X2 (sm_62)"},
      {"Xavier", "Jetson Xavier NX, JetPack 5.1 (L4T 35.2.1), CUDA 11.4, Xavier (sm_72)"},
      {"Orin", "Jetson Orin Nano, JetPack 6.2 (L4T 36.4.3), CUDA 12.6, Orin (sm_87)"},
      {"Thor", "Jetson AGX Thor, JetPack 7.0 (L4T 38.2.2), CUDA 13.0, Thor (sm_110)"}};
  EXPECT_EQ(Summary(), summaries.at(GetParam().name));
  EXPECT_EQ(DescribeAll().identity().model(), GetParam().name + " Developer Kit");
}

TEST_P(EachTree, GivesItsTelemetry) {
  WriteScript("bin/nvidia-smi", "echo 42");
  const v1::Telemetry now = DescribeAll().telemetry();
  ASSERT_EQ(now.cpus_size(), 2);
  EXPECT_EQ(now.cpus(1).clock_mhz(), 729);
  EXPECT_EQ(now.gpus(0).load_percent(), 42);
  EXPECT_EQ(now.memories(0).used_bytes(), 1'024'000'000);
  ASSERT_EQ(now.temperatures_size(), 1);
  EXPECT_EQ(now.temperatures(0).name(), "GPU");
  EXPECT_EQ(now.temperatures(0).celsius(), 41.5);
  EXPECT_TRUE(now.display_running());
  if (GetParam().name == "TK1") return;
  EXPECT_EQ(now.gpus(0).clock_mhz(), 306);
  EXPECT_EQ(now.power_mode(), "LOW");
  EXPECT_GT(now.memory_clock_mhz(), 200);
  ASSERT_GT(now.power_size(), 0);
  EXPECT_EQ(now.power(0).watts(), 2.1) << now.power(0).name();
}

INSTANTIATE_TEST_SUITE_P(On, EachTree, ::testing::ValuesIn(Generations()));

TEST_F(Probing, KnowsAJetsonOnAnotherCarrierWithoutItsReleaseFile) {
  board_.Put("proc/device-tree/compatible", std::string("acme,robot\0nvidia,tegra234\0", 27));
  board_.Put("var/lib/dpkg/status",
             "Package: nano\nVersion: 6.2\n\nPackage: nvidia-l4t-core\nStatus: install ok "
             "installed\nVersion: 36.9.1-20250918154033\n");
  WriteScript("board/usr/local/cuda/bin/nvcc",
              "echo 'Cuda compilation tools, release 12.9, V12.9.88'");
  EXPECT_EQ(Summary(), "Jetson Orin, JetPack 6 (L4T 36.9.1), CUDA 12.9, Orin (sm_87)");
}

TEST_F(Probing, KnowsAMachineWithCards) {
  board_.Put("sys/class/dmi/id/product_name", "Rack Server 7");
  WriteScript("bin/nvidia-smi",
              "case $1 in *compute_cap*) echo '9.0, NVIDIA H100'; echo '12.0, Other, Inc';;\n"
              "*) echo '0, 17, 1980, 512, 81559, 33, [N/A], Not Active, Active';; esac");
  EXPECT_EQ(Summary(), "Rack Server 7, NVIDIA H100 (sm_90), Other, Inc (sm_120)");
  const v1::DescribeResponse board = DescribeAll();
  EXPECT_FALSE(board.gpus(0).integrated());
  EXPECT_EQ(board.telemetry().gpus(0).clock_mhz(), 1980);
  EXPECT_EQ(board.telemetry().memories(0).used_bytes(), 512 << 20);
  EXPECT_THAT(board.telemetry().power(), IsEmpty());
  EXPECT_THAT(board.telemetry().throttled_by(), ElementsAre("gpu0 thermal slowdown"));
}

class Checking : public Probing {
 protected:
  Checking() { board_.Boot(GenerationNamed("Orin")); }

  static std::string Text(const Finding& finding) {
    return absl::StrCat(Finding::Severity_Name(finding.severity()), ": ", finding.cause(), "\n",
                        finding.fix());
  }

  agent::BackEnd BackEnd() { return agent::CheckBackEnd(system_, {}); }
};

TEST_F(Checking, FindsTheBackEndOrNamesItsPackage) {
  const std::string tegra = "usr/lib/aarch64-linux-gnu/tegra";
  board_.Put("etc/ld.so.cache", absl::StrCat("glibc", std::string(1, '\0'), "/", tegra,
                                             "/libcuda.so.1", std::string(1, '\0')));
  board_.Put(tegra + "/libcuda.so.1", "an old driver, which is its own back end");
  EXPECT_THAT(Text(BackEnd().finding), HasSubstr("OK: part of"));

  // The name lies across two reads.
  board_.Put(tegra + "/libcuda.so.1", std::string(kReadSize - 5, 'x') + "libcudadebugger.so.1");
  EXPECT_THAT(Text(BackEnd().finding),
              ContainsRegex("ERROR: .* run through .*nvidia-l4t-cudadebuggingsupport"));

  board_.Put(tegra + "/libcudadebugger.so.1", "");
  EXPECT_EQ(BackEnd().folder, "/" + tegra);
  EXPECT_EQ(agent::CheckBackEnd(system_, {{"LD_LIBRARY_PATH", "/" + tegra}}).folder, "");
}

TEST_F(Checking, AsksForTheGroupBeforeTheDebugNodeAppears) {
  ASSERT_OK(RemoveTree(At("board/dev")));
  board_.Put("dev/nvgpu/igpu0/power", "");
  board_.Put("etc/passwd", "");
  board_.Put("etc/group", "debug:x:4243:");
  chmod(At("").c_str(), 0755);
  setfsuid(4242);
  const std::vector<Finding> findings = agent::CheckDeviceNodes(system_);
  setfsuid(geteuid());
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].repair().join_group(), "debug");
  EXPECT_THAT(Text(findings[0]), HasSubstr(R"sh(gpasswd -a "$(id -un)" debug)sh"));
}

TEST_F(Checking, NamesTheNodeAndTheGroup) {
  // Its owner may not open it, which holds for root too once it has another file-system id.
  constexpr uid_t kOwner = 4242;
  const Path node = At("board/dev/nvhost-dbg-gpu");
  if (geteuid() == 0) {
    ASSERT_EQ(chown(node.c_str(), kOwner, kOwner), 0);
  }
  chmod(node.c_str(), 0060);
  chmod(At("board/dev/nvmap").c_str(), 0666);
  chmod(At("").c_str(), 0755);
  struct stat facts {};
  stat(node.c_str(), &facts);
  board_.Put("etc/passwd", absl::StrCat("dev:x:", geteuid(), ":1::/:/bin/sh"));
  const auto check = [&](const char* members) {
    board_.Put("etc/group", absl::StrCat("debug:x:", facts.st_gid, ":", members));
    setfsuid(kOwner);
    const std::vector<Finding> findings = agent::CheckDeviceNodes(system_);
    setfsuid(geteuid());
    EXPECT_EQ(findings.size(), 1);
    return findings.at(0);
  };
  EXPECT_THAT(Text(check("other")),
              ContainsRegex("ERROR: user dev cannot open /dev/nvhost-dbg-gpu.* not in "
                            "group debug\n.*gpasswd -a dev debug"));
  EXPECT_EQ(check("other").repair().join_group(), "debug");
  EXPECT_THAT(Text(check("other,dev")), HasSubstr("Log in again"));

  ASSERT_OK(RemoveTree(At("board/dev")));
  EXPECT_THAT(Text(agent::CheckDeviceNodes(system_).at(0)), HasSubstr("--runtime nvidia"));
}

TEST_F(Checking, KnowsPtraceScopesAndTempFolders) {
  EXPECT_THAT(Text(agent::CheckPtraceScope(system_)), HasSubstr("OK"));
  board_.Put("proc/sys/kernel/yama/ptrace_scope", "3");
  EXPECT_THAT(Text(agent::CheckPtraceScope(system_)),
              HasSubstr("ERROR: kernel.yama.ptrace_scope is 3"));

  EXPECT_THAT(Text(agent::CheckTempFolder(system_, {{"TMPDIR", "/gone"}})),
              HasSubstr("ERROR: cuda-gdb needs /gone"));
  board_.Put("tmp/cuda-dbg", "not a folder that can be used");
  EXPECT_THAT(Text(agent::CheckTempFolder(system_, {})), HasSubstr("chmod 777 /tmp/cuda-dbg"));
}

}  // namespace
}  // namespace jdbg::test
