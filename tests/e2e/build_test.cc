// Projects of each kind, built for `local`.

#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

class Build : public Workspace {
 protected:
  void WriteProject(const std::string& name, const std::string& main) {
    Write(name + "/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.18)
project(anything LANGUAGES C)
add_subdirectory(lib)
add_executable(app main.c)
target_link_libraries(app answer)
add_executable(unbuilt EXCLUDE_FROM_ALL main.c))");
    Write(name + "/lib/CMakeLists.txt",
          "add_library(answer SHARED answer.c)\n"
          "set_target_properties(answer PROPERTIES VERSION 1.2 SOVERSION 1)");
    Write(name + "/lib/answer.c", "int answer(void) { return 40; }");
    Write(name + "/main.c", "int answer(void);\nint main(void) {\n  " + main + "\n}\n");
    folder_ = At(name);
  }

  void AddToProject(const std::string& lines) const {
    Write(folder_ / "CMakeLists.txt", Read(folder_ / "CMakeLists.txt") + "\n" + lines);
  }

  std::string GpuCode(const Path& file) const {
    return RunCommand({.arguments = {CachePath("cuda-gdb/bin/cuobjdump"), "--dump-elf", file}}).out;
  }
};

constexpr const char* kKernel = R"(#include <cstdio>
__global__ void kernel(int* out) { *out = 1; }
int main() { std::puts("alone"); })";

TEST_F(Build, BuildsAProjectWithItsLibraries) {
  WriteProject("my próject", "return answer() + 2;");
  folder_ /= "lib";
  ASSERT_THAT(Jdbg({"deploy"}), Prints(HasSubstr("Programs: app\n")));
  EXPECT_THAT(Jdbg({"build", "--json"}), Prints(HasSubstr(R"("app",
  "lib/libanswer.so",
  "lib/libanswer.so.1",
  "lib/libanswer.so.1.2")")));
  ASSERT_OK(RemoveTree(At("my próject/.jdbg")));
  // A stray file of the same name does not hide what the project built.
  WriteScript("my próject/lib/app", "exit 1");
  EXPECT_THAT(Jdbg({"run", "app"}), ExitsWith(42));
  EXPECT_THAT(Batch({"app", "--debugger", "gdb"}, {"break main", "run"}),
              Prints(HasSubstr("main () at main.c:3\n3\t  return answer() + 2;\n")));
}

TEST_F(Build, ProgramsOfOneNameAreToldApartByProject) {
  for (const char* name : {"1", "2"}) {
    WriteProject(name, std::string("return ") + name + ";");
    ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  }
  folder_ = At("1");
  EXPECT_THAT(Jdbg({"run", "app"}), ExitsWith(1));
  folder_ = At("work");
  EXPECT_THAT(Jdbg({"run", "app"}), FailsWith({"several", ":" + Deployed("app", "2").string()}));
}

TEST_F(Build, AProjectThatCannotTakeItsBuildFolderSaysWhatToDo) {
  Write("work/CMakeLists.txt", "project(app CXX)\n");
  Write("work/.jdbg", "in the way");
  EXPECT_THAT(Jdbg({"build"}), FailsWith({"work/.jdbg", "Work in a copy of the project"}));
}

TEST_F(Build, AFailedBuildShowsWhyAndSendsNothing) {
  WriteProject("app", "return oops;");
  EXPECT_THAT(Jdbg({"deploy"}), FailsWith({"main.c:3", "oops", "the build failed"}));
  Write("app/CMakeLists.txt", "project(app NONE)\nfind_package(NoSuchThing REQUIRED)");
  ASSERT_OK(RemoveTree(At("app/.jdbg")));
  EXPECT_THAT(Jdbg({"deploy"}), FailsWith({"cannot configure", "NoSuchThing"}));
  EXPECT_FALSE(IsFolder(Deployed("", "app")));
}

// The GPU is made up; nvcc and the cubin are real.
TEST_F(Build, BuildsTheExampleForTheTargetsGpuWithDeviceDebugInformation) {
  UseProject("examples/vectorAdd");
  PretendGpu("8.7");
  ASSERT_THAT(Jdbg({"deploy"}), Prints(HasSubstr("Programs: vectorAdd")));
  EXPECT_THAT(RunCommand({.arguments = {CachePath("cuda-gdb/bin/cuobjdump"), "--dump-elf",
                                        Deployed("vectorAdd", "vectorAdd")}}),
              Prints(AllOf(HasSubstr("arch = sm_87"), HasSubstr(".debug_info"),
                           Not(HasSubstr("\ncompressed")))));

  PretendGpu("2.0");
  EXPECT_THAT(Jdbg({"build"}), FailsWith({"cannot build for sm_20", "CUDACXX"}));
}

TEST_F(Build, DeploysWhatTheProjectInstallsAndNoMore) {
  WriteProject("app", "return answer();");
  Write("app/config/a b.yaml", "1");
  Write("app/config/old.yaml", "");
  AddToProject(
      "set(CMAKE_INSTALL_PREFIX ${CMAKE_SOURCE_DIR}/installed)\n"
      "add_executable(test_only main.c)\ntarget_link_libraries(test_only answer)\n"
      "install(TARGETS app answer)\ninstall(DIRECTORY config DESTINATION share)\n"
      "install(FILES main.c DESTINATION /etc)");
  const Result first = Jdbg({"deploy"});
  ASSERT_THAT(first, Prints(HasSubstr("Programs: bin/app\n")));
  EXPECT_THAT(first.err, HasSubstr("installs under /etc is not deployed"));
  EXPECT_THAT(Read("app/compile_commands.json"), HasSubstr("main.c"));

  // Within a second, CMake's own install would not notice this.
  for (const char* text : {"2", "3"}) {
    Write("app/config/a b.yaml", text);
    std::filesystem::remove(At("app/config/old.yaml"));
    ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
    EXPECT_EQ(Read(Deployed("share/config/a b.yaml", "app")), text);
  }
  EXPECT_FALSE(IsFile(Deployed("share/config/old.yaml", "app")));
  ASSERT_OK(RemoveTree(At("app/.jdbg")));
  EXPECT_THAT(Jdbg({"run", "app"}), ExitsWith(40));
}

TEST_F(Build, AProjectThatInstallsNoProgramStillGetsItsOwn) {
  WriteProject("app", "return answer();");
  AddToProject("install(TARGETS answer)");
  ASSERT_THAT(Jdbg({"deploy"}), Prints(HasSubstr("Programs: app\n")));
  EXPECT_THAT(Jdbg({"run", "app"}), ExitsWith(40));
}

TEST_F(Build, BuildsALoneFileInEachProfile) {
  PretendGpu("8.7");
  Write("work/my kernel.cu", kKernel);
  ASSERT_THAT(Jdbg({"deploy"}), Prints(HasSubstr("Programs: my kernel\n")));
  EXPECT_THAT(GpuCode(Deployed("my kernel")), HasSubstr(".debug_info"));

  Write("work/other.cu", "");
  EXPECT_THAT(Jdbg({"deploy"}), FailsWith({"several .cu files", "jdbg deploy my kernel.cu"}));
  EXPECT_THAT(Jdbg({"run", "--profile", "lineinfo", "my kernel.cu"}), Prints("alone\n"));
  EXPECT_THAT(GpuCode(Deployed("my kernel")),
              AllOf(HasSubstr(".debug_line"), Not(HasSubstr(".debug_info"))));
  const Result release = Jdbg({"deploy", "--profile", "release", "my kernel.cu"});
  EXPECT_THAT(release.err, Not(HasSubstr("warning")));
  EXPECT_THAT(GpuCode(Deployed("my kernel")),
              AllOf(HasSubstr("sm_87"), Not(HasSubstr(".debug_line"))));
}

TEST_F(Build, AMakefileGetsTheCompilersAndFlagsOnEitherMachine) {
  PretendGpu("8.7");
  Write("work/main.cu", kKernel);
  Write("work/config/settings", "set");
  Write("work/Makefile", "out/app: main.cu\n\tmkdir -p out && $(NVCC) $(NVCCFLAGS) $< -o $@\n");
  // For the board's build, where `local` has its nvcc elsewhere than a board does.
  environment_["PATH"] += ":" + Path(GetEnv("CUDACXX")).parent_path().string();
  for (const char* place : {"board", "host"}) {
    Write("work/jdbg.toml", "[build]\ncommand = 'make'\n[deploy]\npaths = ['out/app', 'config/']");
    RemoveDeploys();
    ASSERT_THAT(Jdbg({"deploy", "--build-on", place}), Prints(HasSubstr("Programs: out/app\n")));
    EXPECT_EQ(IsFile(At("work/out/app")), place == std::string("host"));
    EXPECT_THAT(GpuCode(Deployed("out/app", "work")),
                AllOf(HasSubstr("sm_87"), HasSubstr(".debug_info")));
    EXPECT_EQ(Read(Deployed("config/settings", "work")), "set");
  }
  Write("work/jdbg.toml", "[build]\ncommand = 'make'\n[deploy]\npaths = ['out/ap']");
  EXPECT_THAT(Jdbg({"deploy"}), FailsWith({"'out/ap'", "not there"}));
}

TEST_F(Build, AMakefileCannotWriteToTheUsersSources) {
  Write("work/config.h", "#define N 42");
  Write("work/Makefile", "app: main.c\n\techo '#define N 1' >config.h && $(CC) main.c -o app\n");
  for (const char* end : {"", " + 0"}) {
    Write("work/main.c", std::string("#include \"config.h\"\nint main() { return N") + end + "; }");
    ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
    EXPECT_EQ(Read("work/config.h"), "#define N 42");
    const Result run = Jdbg({"run", "app"});
    EXPECT_EQ(run.code, 1);
    EXPECT_THAT(run.err, Not(HasSubstr("again")));
    EXPECT_THAT(Shell("find .jdbg -name main.c -type l | wc -l"), Prints("1\n"));
  }
}

TEST_F(Build, BuildsOnTheBoardAndOnlyWhatChanged) {
  WriteProject("my app", "return answer() + 1;");
  Write("my app/jdbg.toml", "[build]\non = 'board'");
  ASSERT_THAT(Jdbg({"deploy"}), Prints(HasSubstr("Programs: app\n")));
  EXPECT_THAT(Batch({"app", "--debugger", "gdb"}, {"break main", "run"}),
              Prints(HasSubstr("3\t  return answer() + 1;\n")));

  Write("my app/lib/answer.c", "int answer(void) { return 6; }");
  AddToProject("install(TARGETS app answer)");
  const Result again = Jdbg({"deploy"});
  EXPECT_THAT(again, Prints(HasSubstr("Programs: bin/app\n")));
  EXPECT_THAT(again.err, AllOf(HasSubstr("answer.c.o"), Not(HasSubstr("main.c.o"))));
  EXPECT_THAT(Jdbg({"run", "app"}), ExitsWith(7));
  Write("my app/main.c", "oops");
  EXPECT_THAT(Jdbg({"deploy"}), FailsWith({"main.c:1", "the build failed"}));
}

TEST_F(Build, ALaunchHasItsSettingsAndFlagsGoOnTop) {
  WriteScript("work/bin/show", R"(echo "$* $A $B ${PWD##*/}"; [ "$1" != wait ] || sleep 600)");
  Write("work/jdbg.toml",
        "\xEF\xBB\xBF[deploy]\r\npaths = ['bin']\r\n[launch.demo]\r\nprogram = 'show'\r\n"
        "args = ['a b', '$c']\r\nenv = { A = 'é', B = '2' }\r\ncwd = 'bin'\r\n"
        "[launch.slow]\r\nprogram = 'show'\r\nargs = ['wait']\r\ntimeout = 0.5\r\n");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "demo"}), Prints("a b $c é 2 bin\n"));
  EXPECT_THAT(Jdbg({"run", "demo", "--env", "B=3", "--cwd", "/usr", "--", "x"}),
              Prints("x é 3 usr\n"));
  EXPECT_THAT(Jdbg({"run", "slow"}), ExitsWith(124));
}

TEST_F(Build, WatchDeploysEachSaveAndOutlastsMistakes) {
  WriteProject("app", "return 1;");
  Terminal watch(JdbgCommand({"deploy", "--watch"}));
  watch.Expect("(?s)Programs: app.*watching for changes");
  Write("app/main.c", "oops");
  watch.Expect("(?s)main.c changed.*the build failed.*watching");
  Write("app/jdbg.toml", "nonsense = 1");
  watch.Expect("(?s)unknown key 'nonsense'.*watching");
  Write("app/jdbg.toml", "");
  Write("app/main.c", "int main(void) { return 2; }");
  watch.Expect("Sent 1 of");
  EXPECT_THAT(Jdbg({"run", "app"}), ExitsWith(2));

  Write("make/jdbg.toml",
        "[build]\ncommand = 'date +%N >version.h'\n[deploy]\npaths = ['version.h']");
  folder_ = At("make");
  Terminal restless(JdbgCommand({"deploy", "--watch"}));
  restless.Expect("version.h changes during each build");

  Terminal ready(JdbgCommand({"deploy", "--watch", Write("data/first", "").parent_path()}));
  ready.Expect("watching");
  Write("data/second", "");
  ready.Expect("Sent 1 of 2 files");
}

}  // namespace
}  // namespace jdbg::test
