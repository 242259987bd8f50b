// Builds for a board with glibc 2.31: Debian 11's ARM files as a root, run by qemu-aarch64.

#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

constexpr const char* kProgram = R"(#include <gnu/libc-version.h>
#include <sys/stat.h>
#include <zlib.h>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <iostream>
#include <thread>
int main(int argc, char**) {
  std::atomic<int> count = 0;
  std::condition_variable changed;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::thread other([&] { std::lock_guard wait(mutex); ++count; changed.notify_one(); });
  changed.wait(lock, [&] { return count > 0; });
  other.join();
  struct stat facts;
  try {
    throw std::runtime_error(gnu_get_libc_version());
  } catch (const std::exception& error) {
    std::cout << error.what() << " " << __GLIBC_MINOR__ << " " << std::hypot(3 * argc, 4) << " "
              << stat("/", &facts) << " " << zlibVersion() << "\n";
  }
})";
constexpr const char* kOutput = "2.31 31 5 0 1.2.11\n";

class OldBoard : public Workspace {
 protected:
  void SetUp() override { AddOldBoard(); }

  void WriteProject(const Path& folder) const {
    Write(folder / "main.cc", kProgram);
    Write(folder / "CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.18)
project(app LANGUAGES C CXX)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
add_executable(app main.cc)
target_link_libraries(app Threads::Threads ZLIB::ZLIB)
install(TARGETS app))");
  }

  Path Mirrored(const Path& path) const { return home() / "sysroots/old/root" / path; }
};

TEST_F(OldBoard, RefusesTheCrossCompilersOwnLibrariesAndRunsABuildAgainstItsOwn) {
  Write("work/new.cc",
        "#include <condition_variable>\nint main() { std::unique_lock<std::mutex> l; "
        "std::condition_variable().wait(l); }");
  ASSERT_THAT(Shell("aarch64-linux-gnu-g++ -g new.cc -o new"), ExitsWith(0));
  EXPECT_THAT(Jdbg({"deploy", "new"}),
              FailsWith({"new: needs glibc 2.34; 'old' has 2.31", "jdbg sysroot",
                         "new: needs GLIBCXX_3.4.30 of libstdc++.so.6; 'old' has GLIBCXX_3.4.28"}));
  ASSERT_THAT(Jdbg({"deploy", "--force", "new"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "--dump", "off", "new"}).err, HasSubstr("`GLIBC_2.34' not found"));

  folder_ = At("my próject");
  WriteProject(folder_);
  const Result deployed = Jdbg({"deploy"});
  ASSERT_THAT(deployed, ExitsWith(0));
  EXPECT_THAT(deployed.err, HasSubstr("since its glibc is 2.31"));
  EXPECT_THAT(Jdbg({"run", "--dump", "off", "app"}), Prints(kOutput));
  EXPECT_THAT(Jdbg({"deploy"}).err, Not(ContainsRegex("mirroring|Building")));

  // The board's header is older than the object file, and must count all the same.
  std::filesystem::last_write_time(Write("old/usr/include/zlib.h", "#error upgraded"), {});
  ASSERT_THAT(Jdbg({"sysroot"}), Prints(HasSubstr("fetched 1, removed 0")));
  EXPECT_THAT(Jdbg({"deploy"}), FailsWith({"#error upgraded"}));
}

TEST_F(OldBoard, TheMirrorHasWhatABuildNeedsAndLinksThatStayInside) {
  Write("old/opt/blas/libblas.so.3", "chosen");
  Write("old/opt/vendor/bin/tool", "listed");
  Write("old/usr/lib/firmware/blob.so", "");
  Write("old/usr/include/gone.h", "");
  ASSERT_THAT(Shell("cd ../old && mkdir etc/alternatives && ln -s /opt/blas/libblas.so.3 "
                    "etc/alternatives/blas && "
                    "cd usr/lib/aarch64-linux-gnu && ln -s /etc/alternatives/blas libblas.so && "
                    "ln -s /nowhere libbroken.so && truncate -s 70M libhuge.a"),
              ExitsWith(0));
  ASSERT_THAT(Jdbg({"sysroot"}), Prints(HasSubstr("glibc 2.31")));
  EXPECT_EQ(Read(Mirrored("usr/lib/aarch64-linux-gnu/libblas.so")), "chosen");
  EXPECT_THAT(Shell("cd " + Mirrored("").string() +
                    " && find . -lname '/*' -o -xtype l -o -name 'blob*' -o -name 'libhuge*' -o "
                    "-name busybox"),
              Prints(""));
  EXPECT_THAT(Jdbg({"sysroot", "--json"}), Prints(HasSubstr(R"("files_fetched": 0)")));

  std::filesystem::remove(At("old/usr/include/gone.h"));
  Write("work/jdbg.toml", "[build]\nsysroot_folders = ['/opt/vendor', '/opt/typo']");
  const Result again = Jdbg({"sysroot"});
  EXPECT_THAT(again, Prints(HasSubstr("fetched 1, removed 1")));
  EXPECT_THAT(again.err, HasSubstr("'old' has no /opt/typo"));
  EXPECT_EQ(Read(Mirrored("opt/vendor/bin/tool")), "listed");

  ASSERT_OK(RemoveTree(At("old/usr/include/c++")));
  EXPECT_THAT(Jdbg({"sysroot"}).err, HasSubstr("Install the package g++ on the board"));
  EXPECT_THAT(Jdbg({"sysroot", "-t", "local"}), FailsWith({"this machine"}));
  ASSERT_THAT(Jdbg({"target", "remove", "old"}), ExitsWith(0));
  EXPECT_FALSE(IsFolder(Mirrored("")));
}

TEST_F(OldBoard, AHugeLibraryComesWithoutItsBulkAndStillLinks) {
  Write(
      "work/net.c",
      "const char kernels[70000000] = {[69000000] = 5};\nint net(int at) { return kernels[at]; }");
  ASSERT_THAT(
      Shell("aarch64-linux-gnu-gcc -shared -fPIC -nostdlib net.c -o ../old/usr/lib/libnet.so"),
      ExitsWith(0));
  Write("work/main.c", "int net(int);\nint main(void) { return net(69000000); }");
  Write("work/CMakeLists.txt",
        "project(app C)\nadd_executable(app main.c)\ntarget_link_libraries(app net)");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "--dump", "off", "app"}), ExitsWith(5));
  EXPECT_LT(Lstat(Mirrored("usr/lib/libnet.so")).st_blocks * 512, 1 << 20);
  EXPECT_EQ(Shell("cmp -l ../old/usr/lib/libnet.so " + Mirrored("usr/lib/libnet.so").string() +
                  " | wc -l")
                .out,
            "1\n");
}

TEST_F(OldBoard, OneWithNoCompilerIsBuiltForWithoutAMirror) {
  ASSERT_OK(RemoveTree(At("old/usr/include")));
  Write("work/main.c", "int main(void) { return 4; }");
  Write("work/jdbg.toml",
        "[build]\ncommand = '$CC -static main.c -o app'\n[deploy]\npaths = ['app']");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "--dump", "off", "app"}), ExitsWith(4));
  EXPECT_FALSE(IsFolder(Mirrored("")));
}

TEST_F(OldBoard, ACompilerOlderThanTheBoardsUsesItsOwnCxxHeaders) {
  Write("old/usr/include/c++/99/vector", "#error for a later compiler");
  ASSERT_THAT(Shell("cd ../old/usr/lib/gcc/aarch64-linux-gnu && mv 10 99"), ExitsWith(0));
  Write("work/main.cc", "#include <vector>\nint main() { return std::max(7, 1); }");
  Write("work/CMakeLists.txt", "project(app CXX)\nadd_executable(app main.cc)");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "--dump", "off", "app"}), ExitsWith(7));
}

TEST_F(OldBoard, MakeAndColconBuildAgainstTheMirrorToo) {
  Write("work/main.cc", kProgram);
  Write("work/Makefile", "app: main.cc\n\t$(CXX) $(CXXFLAGS) $< -pthread -lz -o $@\n");
  Write("work/jdbg.toml", "[build]\ncommand = 'make'\n[deploy]\npaths = ['app']");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "--dump", "off", "app"}), Prints(kOutput));

  WriteProject("robot/src/app");
  Write("robot/jdbg.toml", R"([build]
command = 'cd "$JDBG_BUILD_FOLDER" && colcon build --merge-install --base-paths "$OLDPWD/src"'
[deploy]
paths = ['$JDBG_BUILD_FOLDER/install'])");
  folder_ = At("robot/src/app");
  const Result deployed = Jdbg({"deploy"});
  ASSERT_THAT(deployed, Prints(HasSubstr("deploys/robot/tree")));
  EXPECT_THAT(deployed.err, Not(HasSubstr("debug information")));
  EXPECT_THAT(Jdbg({"run", "--dump", "off", "install/bin/app"}), Prints(kOutput));
  EXPECT_THAT(Read("robot/compile_commands.json"), HasSubstr("--sysroot"));
}

// The board's toolkit is this machine's headers, with the runtime that `./dev setup` fetched.
TEST_F(OldBoard, CudaBuildsWithTheBoardsOwnRuntimeWhenTheHostHasNone) {
  UseProject("examples/pipeline");
  std::filesystem::rename(folder_, At("my pipeline"));
  folder_ = At("my pipeline");
  EXPECT_THAT(Jdbg({"deploy"}), FailsWith({"no CUDA runtime for aarch64", "cuda-cross-sbsa-13"}));
  environment_["RUNTIME"] = CachePath("arm-cudart");
  ASSERT_THAT(
      Shell(R"sh(set -e; nvcc=$(PATH=$PATH:/usr/local/cuda/bin command -v "${CUDACXX:-nvcc}")
      to=../old/usr/local/cuda-$("$nvcc" --version | grep -oP 'release \K[0-9.]+')/targets/sbsa-linux
      mkdir -p "$to/lib"
      headers=$("$nvcc" --dryrun -E -x cu /dev/null 2>&1 | grep -oP ' INCLUDES="-I\K[^"]+')
      cp -rL "$headers" "$to/include"
      cp "$RUNTIME/libcudadevrt.a" "$to/lib"
      cp "$RUNTIME/libcudart.so.12" ../old/usr/lib/aarch64-linux-gnu
      echo 'INPUT(libcudart.so.12)' | tee "$to/lib/libcudart_static.a" >"$to/lib/libcudart.so"
      jdbg sysroot && jdbg deploy)sh"),
      ExitsWith(0));
  const Result result = Jdbg({"run", "--dump", "off", "smooth"});
  EXPECT_THAT(result,
              ExitsWith(1, "Read 3 weights and 16 samples\nLoaded lib/plugins/libsmooth.so\n"));
  EXPECT_THAT(result.err, HasSubstr("CUDA driver version is insufficient"));

  folder_ = At("legacy");
  Write("legacy/k.cu",
        "__global__ void kernel() {}\nint main() { return cudaFree(0) == "
        "cudaErrorInsufficientDriver ? 9 : 0; }");
  Write("legacy/CMakeLists.txt",
        "project(k CXX)\nfind_package(CUDA REQUIRED)\nset(CUDA_USE_STATIC_CUDA_RUNTIME ON)\n"
        "link_directories(/usr/local/cuda/lib64)\ncuda_add_executable(k k.cu)");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "--dump", "off", "k"}), ExitsWith(9));
}

}  // namespace
}  // namespace jdbg::test
