// Other people's projects: their flags, layouts and options.

#include "tests/support/cuda_project.h"
#include "tests/support/separate_board.h"

namespace jdbg::test {
namespace {

class Projects : public CudaProject, public ::testing::WithParamInterface<const char*> {
 protected:
  Result Deploy(Words more = {}) const {
    more.insert(more.begin(), {"deploy", "--build-on", GetParam()});
    return Jdbg(more);
  }
};

INSTANTIATE_TEST_SUITE_P(On, Projects, ::testing::Values("host", "board"),
                         [](const auto& place) { return place.param; });

TEST_P(Projects, TheProfileHoldsAgainstCmakeLists) {
  WriteCmake(R"(set(CMAKE_CUDA_ARCHITECTURES native)
project(k CXX CUDA)
set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
string(APPEND CMAKE_CUDA_FLAGS " -Xptxas -O3 -gencode arch=compute_35,code=sm_35")
add_executable(k k.cu check.cc)
set_target_properties(k PROPERTIES CUDA_ARCHITECTURES native CUDA_SEPARABLE_COMPILATION ON))");
  Write("work/check.cc", "#ifdef NDEBUG\n#error a release\n#endif\n");
  const Result result = Deploy();
  ASSERT_THAT(result, ExitsWith(0));
  EXPECT_THAT(result.err, ContainsRegex("overrode the project's -Xptxas -O3, "
                                        "CMAKE_BUILD_TYPE=Release, [^\n]*sm_35; --keep-flags"));
  EXPECT_EQ(GpuCode(Deployed("k", "work")), "sm_87 -G\n");
  EXPECT_THAT(Deploy().err, Not(HasSubstr("overrode")));
}

TEST_P(Projects, AProjectCanKeepItsFlags) {
  WriteCmake(
      "set(CMAKE_CUDA_ARCHITECTURES 80-real 87-real)\nproject(k CUDA)\n"
      "set(CMAKE_BUILD_TYPE Release)\nadd_executable(k k.cu)");
  ASSERT_THAT(Deploy({"--keep-flags"}), ExitsWith(0));
  EXPECT_EQ(GpuCode(Deployed("k", "work")), "sm_80 sm_87\n");
  ASSERT_THAT(Deploy(), ExitsWith(0));
  EXPECT_EQ(GpuCode(Deployed("k", "work")), "sm_87 -G\n");
}

TEST_P(Projects, TheProfileHoldsAgainstFindCuda) {
  // No board has conda's toolkit, in which FindCUDA by itself takes a link that cannot run.
  if (GetParam() == std::string("board")) environment_["CUDA_NVCC_EXECUTABLE"] = nvcc_;
  WriteCmake(
      "project(k CXX)\nfind_package(CUDA REQUIRED)\n"
      "set(CUDA_NVCC_FLAGS -O3 -gencode arch=compute_53,code=sm_53)\ncuda_add_executable(k k.cu)");
  ASSERT_THAT(Deploy(), ExitsWith(0));
  EXPECT_EQ(GpuCode(Deployed("k", "work")), "sm_87 -G\n");
}

TEST_P(Projects, TheProfileHoldsAgainstAScript) {
  WriteScript("work/build.sh",
              "env -u NVCCFLAGS " + nvcc_.string() + " --options-file flags k.cu -o k");
  Write("work/flags", "-O3 -arch=sm_75\n-Xptxas -O3\n");
  Write("work/jdbg.toml", "[build]\ncommand = './build.sh'\n[deploy]\npaths = ['k']");
  ASSERT_THAT(Deploy(), ExitsWith(0));
  EXPECT_EQ(GpuCode(Deployed("k", "work")), "sm_87 -G\n");
  EXPECT_THAT(Deploy({"-D", "A=1"}), FailsWith({"-D has no effect", "jdbg.toml"}));
}

TEST_P(Projects, AMakefileNeedsNoSettingsAndLeavesTheUsersOwnBuildAlone) {
  Write("common/code.h", "#define CODE 3\n");
  Write("work/main.cc", "#include \"code.h\"\nint main() { return CODE + MORE; }");
  Write("work/Makefile",
        "MORE = 0\nall: k app\nk: k.cu\n\t" + nvcc_.string() +
            " -O3 -arch=sm_60 $< -o $@\napp: main.cc\n"
            "\tg++ -s -I../common -DMORE=$(MORE) $< -o $@ && echo made >table.txt\n");
  std::filesystem::copy("/bin/true", At("work/app"));
  const Result result = Deploy();
  ASSERT_THAT(result, Prints(HasSubstr("Programs: app, k\n")));
  EXPECT_THAT(result.err, Not(HasSubstr("warning")));
  EXPECT_EQ(GpuCode(Deployed("k")), "sm_87 -G\n");
  EXPECT_EQ(Read(Deployed("table.txt")), "made\n");
  EXPECT_THAT(Shell("cmp app /bin/true && ls"), Prints("Makefile\napp\nk.cu\nmain.cc\n"));

  ASSERT_THAT(Deploy({"--only", "app", "-DMORE=10", "-j2"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "app"}), ExitsWith(13));
  EXPECT_THAT(Batch({"app", "--debugger", "gdb"}, {"break main.cc:2", "run"}),
              Prints(ContainsRegex("main .. at ([^\n]*/tree/)?work/main.cc:2\n2\tint main")));
  // The Makefile does not know of this header.
  Write("common/code.h", "#define CODE 4\n");
  EXPECT_THAT(Jdbg({"run", "app"}), ExitsWith(14));
}

TEST_P(Projects, AMakefileThatKnowsFewOfItsInputsNeverGivesOldCode) {
  Write("work/Makefile",
        "all: $(PWD)/app table.txt\n$(PWD)/app: $(wildcard src/*.c)\n\t$(CC) $^ libv.a -o $@\n"
        "table.txt:\n\techo made >$@\n");
  Write("work/src/main.c",
        "#include \"../part.c\"\nint v(void);\n__attribute__((weak)) int more;\nint main(void) { "
        "return PART + v() + more; }");
  Write("work/src/more.c", "int more = 100;");
  Write("work/part.c", "#define PART 1");
  const auto make_library = [&](const std::string& value) {
    ASSERT_THAT(Shell("echo 'int v(void) { return " + value +
                      "; }' | cc -c -xc - -o ../v.o && ar rcU libv.a ../v.o"),
                ExitsWith(0));
  };
  make_library("10");
  ASSERT_THAT(Shell("make table.txt"), ExitsWith(0));
  ASSERT_THAT(Deploy(), ExitsWith(0));
  EXPECT_FALSE(IsFile(At("work/app")));
  EXPECT_EQ(Read(Deployed("table.txt")), "made\n");
  Write("work/part.c", "#define PART 2");
  EXPECT_THAT(Jdbg({"run", "app"}), ExitsWith(112));
  make_library("20");
  EXPECT_THAT(Jdbg({"run", "app"}), ExitsWith(122));
  std::filesystem::remove(At("work/src/more.c"));
  EXPECT_THAT(Jdbg({"run", "app"}), ExitsWith(22));
}

TEST_P(Projects, CopiedDataAndGlobsAreKeptUpToDate) {
  WriteCmake(R"(project(app C)
file(GLOB sources *.c)
add_executable(app ${sources})
add_custom_command(TARGET app POST_BUILD COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/model.bin .))");
  Write("work/main.c", "__attribute__((weak)) int code;\nint main(void) { return code; }");
  Write("work/model.bin", "old");
  ASSERT_THAT(Deploy(), ExitsWith(0));
  Write("work/model.bin", "new");
  EXPECT_THAT(Jdbg({"run", "app"}), ExitsWith(0));
  EXPECT_EQ(Read(Deployed("model.bin", "work")), "new");
  Write("work/code.c", "int code = 3;");
  EXPECT_THAT(Jdbg({"run", "app"}), ExitsWith(3));
}

using SharedFiles = CudaProject;

TEST_F(SharedFiles, AnotherBuildsProgramInTheSourceFolderIsNotDeployed) {
  WriteCmake(
      "project(app C)\nset(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR}/bin)\n"
      "add_executable(app main.c)\ntarget_link_libraries(app ${CMAKE_SOURCE_DIR}/libv.a)");
  Write("work/main.c", "int v(void);\nint main(void) { return v(); }");
  const std::string library = "| cc -c -xc - -o ../v.o && ar rcU libv.a ../v.o";
  ASSERT_THAT(Shell("echo 'int v(void) { return 4; }'" + library), ExitsWith(0));
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  ASSERT_THAT(Shell("cp /bin/true bin/app"), ExitsWith(0));
  EXPECT_THAT(Jdbg({"deploy"}).err, HasSubstr("replaced " + At("work/bin/app").string()));
  EXPECT_THAT(Jdbg({"run", "app"}), ExitsWith(4));
  ASSERT_THAT(Shell("echo 'int v(void) { return 5; }'" + library), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "app"}), ExitsWith(5));
}

TEST_F(SharedFiles, AnotherBuildsProgramStaysUnlessItIsReplaced) {
  WriteCmake(
      "project(app C)\nset(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR}/bin)\n"
      "add_executable(app main.c)\nadd_executable(tool tool.c)");
  Write("work/main.c", "broken");
  Write("work/tool.c", "int main(void) { return 0; }");
  ASSERT_THAT(Shell("mkdir bin && cp /bin/true bin/app"), ExitsWith(0));
  EXPECT_THAT(Jdbg({"deploy"}).err, HasSubstr("the build failed"));
  EXPECT_THAT(Shell("cmp /bin/true bin/app"), ExitsWith(0));
  ASSERT_THAT(Jdbg({"deploy", "--only", "tool"}), ExitsWith(0));
  EXPECT_THAT(Shell("cmp /bin/true bin/app && ! ls bin/*aside"), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "tool"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "app"}), testing::Not(ExitsWith(0)));
}

TEST_F(SharedFiles, ABuildCommandDoesNotTakeTheUsersOwnBuild) {
  Write("work/Makefile", "k: k.cu\n\tnvcc -O3 $< -o $@\n");
  Write("work/jdbg.toml", "[build]\ncommand = 'make'\n[deploy]\npaths = ['k']");
  for (int round = 0; round < 2; ++round) {
    ASSERT_THAT(Shell("make -B && jdbg deploy"), ExitsWith(0));
    EXPECT_EQ(GpuCode(Deployed("k", "work")), "sm_87 -G\n");
  }
  EXPECT_THAT(Jdbg({"deploy"}).err, HasSubstr("up to date"));
}

TEST_P(Projects, ItsOwnProgramsGoWithTheFilesBesideThem) {
  WriteCmake(R"(project(viewer C)
add_subdirectory(third_party/dep)
add_executable(viewer main.c)
file(COPY data DESTINATION .)
configure_file(main.c settings.ini COPYONLY)
file(CREATE_LINK ${CMAKE_SOURCE_DIR}/models ${CMAKE_BINARY_DIR}/models SYMBOLIC))");
  Write("work/third_party/dep/CMakeLists.txt",
        "add_executable(tool ../../main.c)\ninstall(TARGETS tool)");
  Write("work/main.c", "int main(void) { return 0; }");
  Write("work/data/deep/image", "pixels");
  Write("work/models/net", "weights");
  ASSERT_THAT(Deploy(), Prints(HasSubstr("Programs: bin/tool, viewer\n")));
  EXPECT_THAT(
      Shell("cd " + Deployed("", "work").string() + " && ls && cat data/deep/image models/net"),
      Prints("bin\ndata\nmodels\nsettings.ini\nviewer\npixelsweights"));
}

TEST_P(Projects, PresetsDefinesAndOneTarget) {
  WriteCmake(
      "project(robot C)\nadd_compile_definitions(CODE=${CODE})\nadd_executable(one main.c)\n"
      "add_executable(two main.c)\ninstall(TARGETS one two)");
  Write("work/main.c", "int main(void) { return CODE; }");
  Write("work/CMakePresets.json", R"({"version": 3, "configurePresets": [
      {"name": "orin", "binaryDir": "build", "cacheVariables": {"CODE": "5"}}]})");
  ASSERT_THAT(Deploy({"--preset", "orin"}), Prints(HasSubstr("Programs: bin/one, bin/two\n")));
  EXPECT_FALSE(IsFolder(At("work/build")));
  Write("work/main.c", "int main(void) { return CODE + 1; }");
  EXPECT_THAT(Jdbg({"run", "one"}), ExitsWith(6));
  EXPECT_THAT(Deploy({"--preset", "orin", "--only", "two"}), Prints(HasSubstr("Programs: two\n")));
  ASSERT_THAT(Deploy({"-D", "CODE=8", "-j", "1"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "one"}), ExitsWith(9));
  EXPECT_THAT(Deploy({"-DCODE=8"}).err, Not(HasSubstr("main.c")));
  EXPECT_THAT(Deploy({"-DCODE=8", "--clean", "--show-commands"}).err,
              ContainsRegex("-DCODE=8 [^\n]*main.c"));
  EXPECT_THAT(Deploy({"-D", "CODE"}), FailsWith({"NAME=VALUE"}));
}

using TestsOnBoard = SeparateBoard;

TEST_F(TestsOnBoard, AreBuiltAndDiscoveredThereAndFindTheirFiles) {
  UseProject("tests/geometry");
  const Words test = {"test", "-t", "far", "--build-on", "board", "-E", "Hang|Crash"};
  const Result first = Jdbg(test);
  EXPECT_THAT(first,
              ExitsWith(1, ContainsRegex("2 tests: 1 passed, 1 failed.*polygon_test.cc:15")));
  EXPECT_THAT(first.err, HasSubstr("building geometry on 'far'"));
  const Result again = Jdbg(test);
  EXPECT_THAT(again, ExitsWith(1, HasSubstr("1 passed")));
  EXPECT_THAT(again.err, Not(HasSubstr("Building")));
}

using Reuse = CudaProject;

TEST_F(Reuse, TestsTakeOnlyObjectsThatWouldComeOutTheSame) {
  WriteCmake(R"(project(app C)
enable_testing()
configure_file(config.in config.h)
add_executable(app same.c macro.c configured.c own_path.c edited.c)
target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR})
set_source_files_properties(macro.c PROPERTIES COMPILE_DEFINITIONS DIR="${CMAKE_SOURCE_DIR}")
add_test(app app))");
  Write("work/config.in", "#define DIR \"@CMAKE_SOURCE_DIR@\"\n");
  // A compiler that runs gives its warning.
  for (const std::string name : {"same", "macro", "configured", "own_path", "edited"}) {
    Write("work/" + name + ".c",
          "#warning compiled_" + name + "\n" +
              (name == "configured" ? "#include \"config.h\"\n"
               : name == "own_path" ? "const char* here = __FILE__;\n"
               : name == "same"     ? "#include \"code.h\"\nint main(void) { return CODE; }\n"
                                    : ""));
  }
  Write("work/code.h", "#define CODE 0\n");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  Write("work/edited.c", "#warning compiled_edited\n\n");
  const Result result = Jdbg({"test"});
  EXPECT_THAT(result, ExitsWith(0));
  EXPECT_THAT(result.err, AllOf(Not(HasSubstr("compiled_same")), HasSubstr("compiled_macro"),
                                HasSubstr("compiled_configured"), HasSubstr("compiled_own_path"),
                                HasSubstr("compiled_edited")));
  Write("work/code.h", "#define CODE 1\n");
  EXPECT_THAT(Jdbg({"test"}), ExitsWith(1));
}

// The board is this machine, but for the host's nvcc.
class FirstDeploy : public CudaProject {
 protected:
  void SetUp() override {
    Write("board/usr/include/c++/12/vector", "");
    Write("board/usr/local/cuda/version.txt", "CUDA Version 13.0");
    WriteScript("board/usr/bin/nvidia-smi", "echo '8.7, Made up'");
    ASSERT_OK(MakeFolders(At("far")));
    ASSERT_THAT(Jdbg({"target", "add", "b", "--no-root", "--agent-home=~/agent", "--via",
                      "env -u CUDACXX HOME=" + At("far").string()}),
                ExitsWith(0));
    environment_["JDBG_TARGET"] = "b";
  }
};

TEST_F(FirstDeploy, TheBoardBuildsWhenTheHostCannot) {
  WriteCmake(
      "project(k CXX)\ninclude(CheckLanguage)\ncheck_language(CUDA)\n"
      "if(CMAKE_CUDA_COMPILER)\nenable_language(CUDA)\nadd_executable(k k.cu)\nendif()");
  environment_["CUDACXX"] = WriteScript("old/nvcc", "echo 'release 10.2'");
  const Result result = Jdbg({"deploy"});
  ASSERT_THAT(result, Prints(HasSubstr("Programs: k\n")));
  EXPECT_THAT(result.err, ContainsRegex("the board will build.*For faster builds, install NVIDIA's "
                                        "cuda-toolkit-13-0.*building work on 'b'"));
  const Result run = Jdbg({"run", "k"});
  EXPECT_THAT(run, ExitsWith(0));
  EXPECT_THAT(run.err, Not(HasSubstr("again")));
}

TEST_F(FirstDeploy, ATildeIsTheBoardsHome) {
  EXPECT_TRUE(IsFolder(At("far/agent")));
  Write("far/ws/setup.bash", "export FROM=setup");
  WriteScript("far/ws/tool", "echo $FROM $PWD");
  EXPECT_THAT(Jdbg({"run", ":~/ws/tool", "--setup", "~/ws/setup.bash", "--cwd", "~/ws"}),
              Prints("setup " + At("far/ws").string() + "\n"));
  EXPECT_THAT(Jdbg({"explain", ":~/ws/tool"}), FailsWith({"not a dump"}));
}

TEST_F(FirstDeploy, AVirtualEnvironmentsInterpreterIsNeverCopied) {
  ASSERT_THAT(Shell("/usr/bin/python3 -m venv --without-pip venv"), ExitsWith(0));
  const Words run = {"run", "venv/bin/python", "--", "-c", "import sys; print(sys.prefix)"};
  EXPECT_THAT(Jdbg(run), FailsWith({"virtual environment", ":/its/path"}));
  environment_["JDBG_TARGET"] = "local";
  EXPECT_THAT(Jdbg(run), Prints(At("work/venv").string() + "\n"));
}

}  // namespace
}  // namespace jdbg::test
