#include "client/lib/ci/test_needs.h"
#include "base/shell.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

TEST(TestNeeds, CompilersAndBuildToolsNeedTheHost) {
  for (const char* command :
       {"/usr/bin/cmake --build . --target bad", "cmake -S a -B b", "make bad", "ninja",
        "/usr/bin/aarch64-linux-gnu-g++-12 -c bad.cc", "'/my tools/nvcc' bad.cu",
        "sh -c '/usr/bin/cmake --build .'", "sh -c '! gcc bad.c'", "ctest --build-and-test a b"}) {
    EXPECT_TRUE(ci::NeedsHost(ShellSplit(command).value())) << command;
  }
  for (const char* command : {"cmake -E compare_files a b", "cmake -P check.cmake", "makedata",
                              "acc 1", "sh -c 'app gcc'", "python3 make", ""}) {
    EXPECT_FALSE(ci::NeedsHost(ShellSplit(command).value())) << command;
  }
}

}  // namespace

}  // namespace jdbg::test
