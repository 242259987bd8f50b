// What a deploy refuses, and warns of, before it sends anything. sysroot_test.cc has old boards.

#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

class Preflight : public Workspace {
 protected:
  Preflight() {
    Write("work/answer.c", "int answer(void) { return 42; }");
    Write("work/main.c", "int answer(void);\nint main(void) { return answer(); }");
  }

  void Make(const std::string& line) { ASSERT_THAT(Shell(line), ExitsWith(0)); }
};

TEST_F(Preflight, RefusesAnotherCpuOrInterpreterUnlessForced) {
  Make(
      "aarch64-linux-gnu-gcc -g main.c answer.c -o arm && "
      "gcc -g main.c answer.c -Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.9 -o musl");
  EXPECT_THAT(Jdbg({"deploy", "arm", "musl", "main.c"}),
              FailsWith({"arm: built for another CPU, aarch64; 'local' is x86_64",
                         "musl: is started by /lib/ld-musl-x86_64.so.9", "--force"}));
  EXPECT_FALSE(IsFolder(Deployed("")));
  EXPECT_THAT(Jdbg({"deploy", "--force", "--json", "arm"}),
              Prints(ContainsRegex(R"("check": "CPU",.*SEVERITY_ERROR)")));
  EXPECT_TRUE(IsFile(Deployed("arm")));
}

TEST_F(Preflight, FindsALibraryWhereverTheLoaderWould) {
  Make(
      "mkdir -p out/lib && gcc -g -shared answer.c -o out/lib/libanswer.so && "
      "gcc -g main.c -Lout/lib -lanswer -o out/bare && "
      "gcc -g main.c -Lout/lib -lanswer -Wl,-rpath,'$ORIGIN/lib' -o out/near && "
      "gcc -g main.c -Lout/lib -lanswer -Wl,-rpath,$PWD/out/lib -o out/far");
  EXPECT_THAT(Jdbg({"deploy", "out/bare", "out/near"}),
              FailsWith({"bare, near: needs libanswer.so, which 'local' lacks"}));
  EXPECT_THAT(Jdbg({"run", "out/far"}), ExitsWith(42));
  EXPECT_THAT(Jdbg({"run", "out/bare", "--env", "LD_LIBRARY_PATH=" + At("work/out/lib").string()}),
              ExitsWith(42));
  const Result whole = Jdbg({"deploy", "out"});
  EXPECT_EQ(whole.code, 0);
  EXPECT_THAT(
      whole.err,
      ::testing::StartsWith("jdbg: warning: out/bare: does not look for libanswer.so at out/lib/"));

  // The library is about to go.
  std::filesystem::remove(At("work/out/lib/libanswer.so"));
  EXPECT_THAT(Jdbg({"deploy", "out"}), FailsWith({"out/near", "needs libanswer.so"}));
}

TEST_F(Preflight, JudgesGpuCodeByTheBoardsGpu) {
  Write("work/kernel.cu", "__global__ void kernel() {}\nint main() {}");
  Make("PATH=$PATH:/usr/local/cuda/bin; ${CUDACXX:-nvcc} -g -arch=sm_86 kernel.cu -o app");
  const auto on = [&](const char* gpu) {
    PretendGpu(gpu);
    RemoveDeploys();
    return Jdbg({"deploy", "app"});
  };
  EXPECT_THAT(on("7.5"),
              FailsWith({"no cubin for sm_75", "only sm_86, PTX for compute_86", "-arch=sm_75"}));
  const Result later = on("9.0");
  EXPECT_EQ(later.code, 0);
  EXPECT_THAT(later.err, HasSubstr("the first launch compiles that"));
  EXPECT_THAT(on("8.9").err, AllOf(Not(HasSubstr("cubin")),
                                   HasSubstr("app: its kernels have no line information")));
}

TEST_F(Preflight, WarnsOfMissingSymbolsAndOfLinksThatLeadOut) {
  Make(
      "mkdir out && gcc main.c answer.c -o out/app && ln -s ../main.c out/source && "
      "ln -s /dev/null out/device && ln -s app out/inside");
  const Result result = Jdbg({"deploy", "out"});
  EXPECT_EQ(result.code, 0);
  EXPECT_THAT(result.err, AllOf(HasSubstr("warning: out/app: has no debug information"),
                                HasSubstr("warning: out/source: a link out of the deploy")));
  EXPECT_EQ(Jdbg({"deploy", "out"}).err, "");
}

}  // namespace
}  // namespace jdbg::test
