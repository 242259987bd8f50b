// The choice among a host's toolkits and compilers, which are scripts here.

#include "client/lib/build/compilers.h"

#include "absl/strings/str_cat.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

class Choosing : public Sandbox {
 protected:
  Choosing() : saved_(CurrentEnvironment()) {
    for (const char* name : kVariables) unsetenv(name);
    setenv("PATH", At("bin").c_str(), 1);
    AddGcc("", 12);
  }
  ~Choosing() override {
    for (const char* name : kVariables) {
      if (saved_.contains(name)) setenv(name, saved_.at(name).c_str(), 1);
    }
  }

  void AddGcc(const std::string& suffix, int version) {
    WriteScript("bin/aarch64-linux-gnu-g++" + suffix, absl::StrCat("echo ", version));
  }

  void AddToolkit(const std::string& version, const char* gpus, int newest_gcc,
                  const char* target) {
    const Path top = "usr/local/cuda-" + version;
    WriteScript(top / "bin/nvcc", absl::StrCat("echo 'release ", version, ", ", gpus, "'"));
    Write(top / "include/crt/host_config.h",
          absl::StrCat("#if __GNUC__ > ", newest_gcc, "\n\n#error -- unsupported GNU version!"));
    Write(top / "targets" / target / "include/cuda_runtime.h", "");
  }

  absl::StatusOr<Compilers> For(const char* cuda, uint32_t sm) const {
    return Compilers::Choose({.target = "jetson",
                              .architecture = "aarch64",
                              .cpu = FindCpu("aarch64").value(),
                              .sm = sm,
                              .is_jetson = true,
                              .cuda = cuda},
                             At(""));
  }

 private:
  static constexpr std::array kVariables = {"PATH", "CUDACXX", "CUDAFLAGS", "CROSS_COMPILE"};
  const Environment saved_;
};

TEST_F(Choosing, FindsTheToolkitBehindAScript) {
  AddToolkit("12.6", "sm_87", 13, "aarch64-linux");
  WriteScript("bin/nvcc", "echo 'release 12.6, sm_87'; echo '#$ _HERE_=" +
                              At("usr/local/cuda-12.6/bin").string() + "' >&2");
  EXPECT_EQ(For("12.6", 87)->nvcc, At("bin/nvcc"));
  EXPECT_EQ(For("12.6", 87)->target_folder, "aarch64-linux");
}

TEST_F(Choosing, TakesTheToolkitNearestToTheBoards) {
  AddToolkit("13.0", "sm_87 sm_110", 15, "sbsa-linux");
  for (const char* version : {"12.2", "12.6", "12.9"})
    AddToolkit(version, "sm_87", 13, "aarch64-linux");
  for (const auto& [cuda, chosen] :
       {std::pair{"12.6", "12.6"}, {"12.8", "12.6"}, {"12.0", "12.2"}, {"13.2", "13.0"}}) {
    EXPECT_THAT(For(cuda, 87)->nvcc, HasSubstr(absl::StrCat("cuda-", chosen, "/bin"))) << cuda;
  }
  EXPECT_EQ(For("12.6", 87)->target_folder, "aarch64-linux");
  EXPECT_EQ(For("13.0", 110)->target_folder, "sbsa-linux");
}

TEST_F(Choosing, NamesThePackageThatIsMissing) {
  const auto obstacle = [&](const char* cuda, uint32_t sm) {
    return Message(For(cuda, sm)->cuda_obstacle);
  };
  EXPECT_THAT(obstacle("13.0", 110), HasSubstr("cuda-toolkit-13-0 and cuda-cross-sbsa-13-0"));
  AddToolkit("12.6", "sm_72 sm_87", 13, "x86_64-linux");
  EXPECT_THAT(obstacle("12.6", 87),
              ContainsRegex("no CUDA runtime.*cuda-cross-aarch64-12-6.*jdbg sysroot"));
  EXPECT_THAT(obstacle("11.4", 72),
              ContainsRegex("of CUDA 12.6, and 'jetson' has 11.4.*cuda-toolkit-11-4"));
  EXPECT_THAT(obstacle("10.2", 53),
              ContainsRegex("cannot build for sm_53.*cuda-cross-aarch64-10-2"));

  AddToolkit("11.4", "sm_72", 11, "aarch64-linux");
  EXPECT_THAT(obstacle("11.4", 72), HasSubstr("g++-11-aarch64-linux-gnu"));
  EXPECT_EQ(For("11.4", 72)->cxx, "aarch64-linux-gnu-g++");
  AddGcc("-10", 10);
  EXPECT_OK(For("11.4", 72)->cuda_obstacle);
  EXPECT_EQ(For("11.4", 72)->cxx, "aarch64-linux-gnu-g++-10");

  ASSERT_OK(RemoveTree(At("bin")));
  EXPECT_THAT(Message(For("11.4", 72).status()), HasSubstr("package g++-aarch64-linux-gnu"));
}

}  // namespace
}  // namespace jdbg::test
