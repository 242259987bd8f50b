#include <fstream>
#include <random>

#include "absl/strings/str_cat.h"
#include "jdbg/v1/reports.pb.h"
#include "proto/json.h"
#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

class Deploy : public Workspace {
 protected:
  static std::string Noise(size_t size, uint32_t seed = 1) {
    std::mt19937 random(seed);
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    return bytes;
  }

  v1::DeployReport Report(Words arguments) {
    arguments.insert(arguments.begin(), {"deploy", "--json"});
    const Result result = Jdbg(arguments);
    v1::DeployReport report;
    EXPECT_TRUE(ParseJson(result.out, report)) << result;
    return report;
  }

  // A program with a megabyte of numbers, of which `step` changes every 500th.
  void Compile(int step) {
    std::mt19937 random(1);
    std::string numbers;
    for (int i = 0; i < 250'000; ++i) {
      absl::StrAppend(&numbers, random() + (i % 500 == 0 ? step : 0), "u,");
    }
    Write("work/app.c",
          "unsigned table[] = {" + numbers + "};\nint main(void) { return *(int*)0; }");
    ASSERT_THAT(Shell("gcc -g app.c -o app"), ExitsWith(0));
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
              Prints(HasSubstr("{\n \"target\": \"local\",\n \"folder\": \"" +
                               Deployed("").parent_path().string() + R"(",
 "files": 2,
 "files_sent": 1,
 "bytes_sent": "11",
 "files_removed": 1,
 "programs": [
  "data/new"
 ],
 "bytes_on_link": )")));
}

TEST_F(Deploy, ShowsAProgressBarOnlyOnATerminal) {
  Write("work/model", Noise(5'000'000));
  Terminal terminal(JdbgCommand({"deploy", "model"}));
  terminal.Expect(R"(\[#*\.+\] +\d+%  [\d.]+ [kM]?B of 5\.0 MB)");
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

TEST_F(Deploy, ADebuggerRunsTheBuildThatWasDeployedLast) {
  const auto deploy = [](int code) {
    return absl::StrCat("echo 'int main() { return ", code,
                        "; }' >app.c && gcc -g app.c -o app && jdbg deploy app");
  };
  ASSERT_THAT(Shell(deploy(1)), ExitsWith(0));
  EXPECT_THAT(Batch({"app", "--debugger", "gdb"}, {"run", "shell " + deploy(2), "run"}),
              Prints(ContainsRegex("code 01.*app was deployed again.*code 02")));
}

TEST_F(Deploy, WhatAProgramMakesAfterADeployIsThereWhenItEnds) {
  WriteScript("work/app", "echo started; read line; cat data >result");
  Write("work/data", "old");
  ASSERT_THAT(Jdbg({"deploy", "data"}), ExitsWith(0));
  Terminal running(JdbgCommand({"run", "app"}));
  running.Expect("started");
  ASSERT_THAT(Jdbg({"deploy", Write("work/data", "new")}), ExitsWith(0));
  running.Type("\r");
  EXPECT_EQ(running.Wait().code, 0);
  EXPECT_EQ(Read(Deployed("result")), "new");
  EXPECT_EQ(Read(Deployed("data")), "new");
}

TEST_F(Deploy, SendsOnlyTheChangedPartsOfALargeFile) {
  std::string model = Noise(20'000'000);
  Write("work/data/model", model);
  EXPECT_GT(Report({"data"}).bytes_on_link(), model.size());
  model.insert(5'000'000, "inserted");
  model.erase(15'000'000, 100'000);
  Write("work/data/model", model);
  EXPECT_LT(Report({"data"}).bytes_on_link(), 150'000);
  std::filesystem::rename(At("work/data/model"), At("work/data/renamed"));
  EXPECT_LT(Report({"data"}).bytes_on_link(), 100);
  EXPECT_TRUE(Read(Deployed("data/renamed")) == model);
}

TEST_F(Deploy, PatchesAProgramAgainstTheHostsCopyAndSurvivesAWrongOne) {
  Compile(0);
  EXPECT_GT(Report({"app"}).bytes_on_link(), 1'000'000);
  // Every chunk has a change.
  Compile(1);
  EXPECT_LT(Report({"app"}).bytes_on_link(), 20'000);
  EXPECT_TRUE(Read(Deployed("app")) == Read("work/app"));

  for (const Path& entry : ListFolder(home() / "symbols")) {
    const std::string kept = Read(entry / "binary");
    Write(entry / "binary", kept.substr(1000) + kept.substr(0, 1000));
  }
  Compile(2);
  EXPECT_GT(Report({"app"}).bytes_on_link(), 1'000'000);
  EXPECT_TRUE(Read(Deployed("app")) == Read("work/app"));
}

TEST_F(Deploy, NoticesAChangeThatKeepsSizeAndTime) {
  const Path file = Write("work/setting", "1");
  const auto time = std::filesystem::last_write_time(file);
  // Until then, a file is too young to be remembered.
  ASSERT_TRUE(Eventually([&] {
    return Report({"setting"}).files() == 1 &&
           Lstat(ListFolder(home() / "cache/digests").at(0)).st_size > 32;
  }));
  EXPECT_EQ(Report({"setting"}).files_sent(), 0);
  ASSERT_OK(RemoveTree(Deployed("setting")));
  EXPECT_EQ(Report({"setting"}).files_sent(), 1);
  std::ofstream(file) << "2";
  std::filesystem::last_write_time(file, time);
  EXPECT_EQ(Report({"setting"}).files_sent(), 1);
  EXPECT_EQ(Read(Deployed("setting")), "2");
}

TEST_F(Deploy, GoesOnByItselfAfterTheLinkIsCut) {
  const Path via = WriteScript(
      "via", "if rm " + At("cut").string() +
                 R"( 2>/dev/null; then stdbuf -o0 head -c 30000000 | "$@"; else exec "$@"; fi)");
  ASSERT_THAT(Jdbg({"target", "add", "far", "--no-root", "--agent-home", At("far"), "--via", via}),
              ExitsWith(0));
  const std::string model = Noise(40'000'000);
  Write("work/model", model);
  Write("cut", "");
  const v1::DeployReport report = Report({"model"});
  EXPECT_THAT(report.bytes_on_link(), AllOf(::testing::Gt(9'000'000), ::testing::Lt(20'000'000)));
  EXPECT_TRUE(Read("far/deploys/default/tree/model") == model);
}

TEST_F(Deploy, StripKeepsSymbolsHereAndCrashesStillHaveLines) {
  Compile(0);
  ASSERT_THAT(Jdbg({"deploy", "--strip", "app"}), ExitsWith(0));
  EXPECT_THAT(Shell("readelf -S " + Deployed("app").string()),
              Prints(AllOf(HasSubstr(".text"), Not(ContainsRegex("debug_info|symtab")))));
  EXPECT_EQ(Report({"--strip", "app"}).files_sent(), 0);
  Compile(1);
  EXPECT_LT(Report({"--strip", "app"}).bytes_on_link(), 20'000);
  std::filesystem::remove(At("work/app"));
  EXPECT_THAT(Jdbg({"run", "app"}).err, ContainsRegex("main at [^\n]*app.c:2"));
}

TEST_F(Deploy, TheSymbolStoreDropsItsOldestBuildsAtItsCap) {
  environment_["JDBG_SYMBOLS_MB"] = "3";
  std::vector<std::string> builds;
  for (int step = 0; step < 3; ++step) {
    Compile(step);
    builds.push_back(Read("work/app"));
    ASSERT_THAT(Jdbg({"deploy", "app"}), ExitsWith(0));
  }
  std::vector<ptrdiff_t> kept;
  for (const Path& entry : ListFolder(home() / "symbols")) {
    kept.push_back(std::ranges::find(builds, Read(entry / "binary")) - builds.begin());
  }
  EXPECT_THAT(kept, ::testing::UnorderedElementsAre(1, 2));
  environment_["JDBG_SYMBOLS_MB"] = "4G";
  EXPECT_THAT(Jdbg({"deploy", "app"}), FailsWith({"JDBG_SYMBOLS_MB", "megabytes"}));
}

}  // namespace
}  // namespace jdbg::test
