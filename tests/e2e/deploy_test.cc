#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

class Deploy : public Workspace {
 protected:
  Path Deployed(const Path& path, const char* deploy = "default") const {
    return home() / "local/deploys" / deploy / "tree" / path;
  }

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
};

TEST_F(Deploy, SendsFilesFoldersAndLinksUnderAnyName) {
  const Words names = {"with space", "it's \"quoted\"", "-dash", "[a,b]", "größe",
                       "run",        "latin\xe9"};
  Words command = {"deploy", "data/", "--"};
  for (const std::string& name : names) command.push_back(Write("work/" + name, name).filename());
  WriteScript("work/data/bin/tool", "cat data/link");
  Write("work/data/text", "linked");
  std::filesystem::create_symlink("text", At("work/data/link"));
  ASSERT_OK(MakeFolders(At("work/data/empty")));

  ASSERT_THAT(Jdbg(command), Prints(HasSubstr("Sent 9 of 9 files")));
  for (const std::string& name : names) EXPECT_EQ(Read(Deployed(name)), name);
  EXPECT_TRUE(std::filesystem::is_symlink(Deployed("data/link")));
  EXPECT_TRUE(IsFolder(Deployed("data/empty")));
  EXPECT_THAT(Jdbg({"run", "tool"}), Prints("linked"));
  EXPECT_THAT(Jdbg({"deploy", "[a,b]"}), Prints(HasSubstr("1 file unchanged")));
}

TEST_F(Deploy, ReportsWhatChangedAsJson) {
  Write("work/data/kept", "1");
  Write("work/data/gone", "2");
  ASSERT_THAT(Jdbg({"deploy", "data"}), ExitsWith(0));
  std::filesystem::remove(At("work/data/gone"));
  WriteScript("work/data/new", "");
  EXPECT_THAT(Jdbg({"deploy", "--json", "data"}),
              Prints("{\n \"target\": \"local\",\n \"folder\": \"" +
                     Deployed("").parent_path().string() + R"(",
 "files": 2,
 "files_sent": 1,
 "bytes_sent": "11",
 "files_removed": 1,
 "programs": [
  "data/new"
 ]
}
)"));
}

TEST_F(Deploy, ShowsAProgressBarOnlyOnATerminal) {
  Write("work/model", std::string(5'000'000, 'x'));
  Terminal terminal(JdbgCommand({"deploy", "model"}));
  terminal.Expect(R"(\[#*\.+\] +\d+%  [\d.]+ [kM]B of 5\.0 MB)");
  terminal.Expect("Sent 1 of 1 file, 5.0 MB");
  Write("work/model", std::string(5'000'000, 'y'));
  EXPECT_EQ(Jdbg({"deploy", "model"}).err, "");
}

TEST_F(Deploy, RefusesBadPathsBeforeSendingAnything) {
  Write("work/a/same", "1");
  Write("work/b/same", "2");
  EXPECT_THAT(Jdbg({"deploy", "a/same", "missing"}), FailsWith({"'missing'", "No such file"}));
  EXPECT_THAT(Jdbg({"deploy", "a/same", "b/same"}), FailsWith({"would both become 'same'"}));
  EXPECT_THAT(Jdbg({"deploy", "/dev/null"}), FailsWith({"device"}));
  EXPECT_THAT(Jdbg({"deploy"}), FailsWith({"no project here", "jdbg deploy PATH"}));
  EXPECT_FALSE(IsFolder(Deployed("")));
}

TEST_F(Deploy, AHostFileIsSentAgainWhenItChanges) {
  for (const std::string word : {"one", "two"}) {
    WriteScript("work/tool", "echo " + word);
    EXPECT_THAT(Jdbg({"run", "tool"}), Prints(word + "\n"));
  }
}

TEST_F(Deploy, DoesNotDisturbARunningProgram) {
  std::filesystem::copy_file(Subject(), At("work/app"));
  Terminal running(JdbgCommand({"run", "app", "--", "echo"}));
  running.Expect("listening");
  WriteScript("work/app", "echo replaced");
  EXPECT_THAT(Jdbg({"run", "app"}), Prints("replaced\n"));
  running.Type("still here\r");
  running.Expect("heard still here");
}

TEST_F(Deploy, BuildsAProjectWithItsLibraries) {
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

TEST_F(Deploy, ProgramsOfOneNameAreToldApartByProject) {
  for (const char* name : {"1", "2"}) {
    WriteProject(name, std::string("return ") + name + ";");
    ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  }
  folder_ = At("1");
  EXPECT_THAT(Jdbg({"run", "app"}), ExitsWith(1));
  folder_ = At("work");
  EXPECT_THAT(Jdbg({"run", "app"}), FailsWith({"several", ":" + Deployed("app", "2").string()}));
}

TEST_F(Deploy, AFailedBuildShowsWhyAndSendsNothing) {
  WriteProject("app", "return oops;");
  EXPECT_THAT(Jdbg({"deploy"}), FailsWith({"main.c:3", "oops", "the build failed"}));
  Write("app/CMakeLists.txt", "project(app NONE)\nfind_package(NoSuchThing REQUIRED)");
  ASSERT_OK(RemoveTree(At("app/.jdbg")));
  EXPECT_THAT(Jdbg({"deploy"}), FailsWith({"cannot configure", "NoSuchThing"}));
  EXPECT_FALSE(IsFolder(Deployed("", "app")));
}

// The GPU is made up; nvcc and the cubin are real.
TEST_F(Deploy, BuildsTheExampleForTheTargetsGpuWithDeviceDebugInformation) {
  std::filesystem::copy(SourcePath("examples/vectorAdd"), folder_);
  environment_["PATH"] = At("bin").string() + ":" + environment_["PATH"];
  WriteScript("bin/nvidia-smi", "echo '8.7, Orin'");
  ASSERT_THAT(Jdbg({"deploy"}), Prints(HasSubstr("Programs: vectorAdd")));
  EXPECT_THAT(RunCommand({.arguments = {CachePath("cuda-gdb/bin/cuobjdump"), "--dump-elf",
                                        Deployed("vectorAdd", "work")}}),
              Prints(AllOf(HasSubstr("arch = sm_87"), HasSubstr(".debug_info"),
                           Not(HasSubstr("\ncompressed")))));

  WriteScript("bin/nvidia-smi", "echo '2.0, Ancient'");
  EXPECT_THAT(Jdbg({"build"}), FailsWith({"cannot build for sm_20", "CUDACXX"}));
}

}  // namespace
}  // namespace jdbg::test
