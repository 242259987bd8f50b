#include "absl/strings/str_cat.h"
#include "jdbg/v1/reports.pb.h"
#include "proto/json.h"
#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

// Which build `run` and `debug` use.
class Checkouts : public Workspace {
 protected:
  // Makes it the working folder.
  void WriteScriptProject(const std::string& folder, const std::string& says,
                          const std::string& settings = "") {
    Write(folder + "/jdbg.toml", settings + "\n[deploy]\npaths = ['main']");
    folder_ = WriteScript(folder + "/main", "echo " + says).parent_path();
  }

  void WriteCmakeProject() {
    Write("work/CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.18)\nproject(p "
          "C)\ninclude_directories(../outside)\nadd_executable(app app.c)");
    Write("outside/word.h", "#define WORD \"one\"");
    Write("work/app.c",
          "#include <stdio.h>\n#include \"word.h\"\nint main() {\n#ifdef NDEBUG\nprintf(\"fast "
          "\");\n#endif\nputs(WORD);}");
  }

  Words DeployNames() const {
    v1::DeployListReport report;
    EXPECT_TRUE(ParseJson(Jdbg({"deploys", "list", "--json"}).out, report));
    Words names;
    for (const auto& deploy : report.deploys()) names.push_back(deploy.name());
    return names;
  }
};

TEST_F(Checkouts, TwoFoldersOfOneNameNeverSeeEachOthersPrograms) {
  WriteScriptProject("ana/app", "ana");
  ASSERT_THAT(Jdbg({"deploy"}), Prints(HasSubstr("deploys/app/tree")));
  WriteScriptProject("bob/app", "bob");
  ASSERT_OK(RemoveTree(folder_ / "main"));
  EXPECT_THAT(Jdbg({"run", "main"}),
              FailsWith({"this project has not deployed", "deploys/app/tree/main"}));
  WriteScriptProject("bob/app", "bob");
  EXPECT_THAT(Jdbg({"deploy"}).err, HasSubstr("another checkout has the name app"));
  EXPECT_THAT(Jdbg({"run", "main"}), Prints("bob\n"));
  folder_ = At("ana/app");
  EXPECT_THAT(Jdbg({"run", "main"}), Prints("ana\n"));
}

TEST_F(Checkouts, ThoseThatShareANameShareAFolderAndStillRunTheirOwnBuild) {
  for (const std::string who : {"ana", "bob"}) {
    WriteScriptProject(who, who, "name = 'robot'");
    const Result deployed = Jdbg({"deploy"});
    ASSERT_THAT(deployed, Prints(HasSubstr("deploys/robot/tree")));
    EXPECT_EQ(deployed.err, "");
  }
  folder_ = At("ana");
  const Result result = Jdbg({"run", "main"});
  EXPECT_THAT(result, Prints("ana\n"));
  EXPECT_THAT(result.err, HasSubstr("has replaced it"));
  WriteScriptProject("ana", "ana", "name = '../up'");
  EXPECT_THAT(Jdbg({"deploy"}), FailsWith({"jdbg.toml:1", "'name' must be"}));
}

TEST_F(Checkouts, AQueuedRunKeepsItsBuild) {
  Terminal holder(JdbgCommand({"board", "hold", "--", "sh", "-c", "echo held; read -r _"}));
  holder.Expect("held");
  environment_["JDBG_HOLDER"] = "a job";
  WriteScript("work/bench", "echo first build");
  Terminal queued(JdbgCommand({"run", "./bench"}));
  queued.Expect("waiting");
  WriteScript("work/bench", "echo second build");
  EXPECT_THAT(Jdbg({"deploy", "bench"}).err, HasSubstr("the queued run of bench"));
  holder.Type("\r");
  queued.Expect("first build");
  EXPECT_EQ(queued.Wait().code, 0);
  EXPECT_THAT(Read(Deployed("bench")), HasSubstr("second build"));
}

TEST_F(Checkouts, AStrayFileDoesNotReplaceTheProjectsBuild) {
  WriteScriptProject("work", "own");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", WriteScript("old/main", "echo stray; ./main")}), Prints("stray\nown\n"));
  const Result result = Jdbg({"run", "main"});
  EXPECT_THAT(result, Prints("own\n"));
  EXPECT_EQ(result.err, "");
}

TEST_F(Checkouts, AStrayFileDoesNotHideAProgramInAFolder) {
  Write("work/jdbg.toml", "[deploy]\npaths = ['bin']");
  WriteScript("work/bin/main", "echo own");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", WriteScript("old/main", "echo stray")}), Prints("stray\n"));
  EXPECT_THAT(Jdbg({"run", "main"}), Prints("own\n"));
}

TEST_F(Checkouts, ASourceThatIsRestoredWithAnOldTimeIsBuilt) {
  WriteCmakeProject();
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  ASSERT_THAT(
      Shell(
          "sleep 0.05; sed -i s/one/old/ ../outside/word.h; touch -d 2020-01-01 ../outside/word.h"),
      ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "app"}), Prints("old\n"));
}

TEST_F(Checkouts, RunRebuildsWhatIsOutOfDateAndOnlyThat) {
  WriteCmakeProject();
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  EXPECT_THAT(Shell("jdbg run app 2>&1 >out.txt; cat out.txt; rm out.txt"), Prints("one\n"));
  Write("outside/word.h", "#define WORD \"two\"");
  const Result rebuilt = Jdbg({"run", "app"});
  EXPECT_THAT(rebuilt, Prints("two\n"));
  EXPECT_THAT(rebuilt.err, HasSubstr("deploying app again, because its files have changed"));
  EXPECT_EQ(Jdbg({"run", "app"}).err, "");

  WriteScript(Deployed("app", "work"), "echo patched on the board");
  EXPECT_THAT(Jdbg({"run", "app"}), Prints("two\n"));

  Write("work/app.c", "this does not compile");
  EXPECT_THAT(Jdbg({"run", "app"}), FailsWith({"the build failed"}));
  folder_ = At("outside");
  const Result elsewhere = Jdbg({"run", "app"});
  EXPECT_THAT(elsewhere, Prints("two\n"));
  EXPECT_THAT(elsewhere.err, HasSubstr("app is out of date"));
}

TEST_F(Checkouts, AProgramThatCrashesAfterItsFileWasReplacedStillGetsItsLines) {
  const auto deploy = [&](const std::string& source) {
    Write("work/app.c", "#include <stdio.h>\n" + source);
    ASSERT_THAT(Shell("gcc -g app.c -o app && jdbg deploy app"), ExitsWith(0));
  };
  deploy(
      "void guilty(int* p) { *p = 1; }\nint main() { puts(\"started\"); getchar(); guilty(0); }");
  Terminal running(JdbgCommand({"run", "app", "--bundle", "crash.jdbg"}));
  running.Expect("started");
  deploy("int main() {}");
  EXPECT_EQ(Read(Deployed("app")), Read("work/app"));
  running.Type("\r");
  running.Expect(R"((?s)guilty at \S*app.c:2.*main at \S*app.c:3)");
  running.Wait();
  EXPECT_THAT(Batch({"--core", "crash.jdbg"}, {"backtrace"}),
              Prints(ContainsRegex("guilty .p=0x0.*main")));
}

TEST_F(Checkouts, AnotherProfileIsBuiltOrNamed) {
  WriteCmakeProject();
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "app", "--profile", "release"}), Prints("fast one\n"));
  EXPECT_THAT(Jdbg({"run", "app"}).err, HasSubstr("app has the profile release"));
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  Write("work/jdbg.toml", "[build]\nprofile = 'release'");
  EXPECT_THAT(Jdbg({"run", "app"}), Prints("fast one\n"));
}

TEST_F(Checkouts, MakeBuildsEverythingAgainForAnotherProfile) {
  Write("work/jdbg.toml", "[build]\ncommand = 'make'\n[deploy]\npaths = ['app']");
  Write("work/Makefile",
        "app:\n\techo '#!/bin/sh' >app; echo echo $(JDBG_PROFILE) >>app; chmod +x app");
  for (const std::string place : {"host", "board"}) {
    for (const std::string profile : {"debug", "release", "debug"}) {
      ASSERT_THAT(Jdbg({"deploy", "--profile", profile, "--build-on", place}), ExitsWith(0));
      EXPECT_THAT(Jdbg({"run", "app"}), Prints(profile + "\n")) << place;
    }
    ASSERT_OK(RemoveTree(At("work/app")));
  }
}

TEST_F(Checkouts, AFlagThatWouldDoNothingIsAnError) {
  WriteScript("work/tool", "");
  for (const Words& words :
       std::vector<Words>{{"run", "./tool", "--profile", "release"},
                          {"run", ":/bin/true", "--build-on", "board"},
                          {"deploy", "tool", "--profile", "release"},
                          {"run", "./tool", "--dump", "off", "--bundle", "b"},
                          {"run", "./tool", "--dump", "full", "--sanitize", "memcheck"},
                          {"debug", "--core", "tool", "--clocks", "pin"},
                          {"--json", "debug", "./tool"}}) {
    EXPECT_THAT(Jdbg(words), FailsWith({"has no effect"}));
  }
}

TEST_F(Checkouts, DeploysCanBeListedPrunedAndRemoved) {
  for (const char* name : {"gone", "kept"}) {
    WriteScriptProject(name, "hello >made");
    ASSERT_THAT(Shell("jdbg deploy"), ExitsWith(0));
  }
  ASSERT_THAT(Jdbg({"run", "main"}), ExitsWith(0));
  ASSERT_OK(RemoveTree(At("gone")));
  EXPECT_THAT(Jdbg({"deploys", "list"}),
              Prints(ContainsRegex("gone  .abandoned.*kept.*Made there 1 file, 6 B")));
  EXPECT_THAT(Jdbg({"deploys", "prune"}), Prints("Removed gone\n"));
  EXPECT_THAT(Jdbg({"deploys", "remove", "kept", "typo"}), FailsWith({"no deploy named 'typo'"}));
  EXPECT_THAT(Jdbg({"deploys", "remove", "kept"}).err, HasSubstr("--with-data"));
  EXPECT_EQ(Read(Deployed("made", "kept")) + Read(Deployed("main", "kept")), "hello\n<missing>");
  ASSERT_THAT(Jdbg({"deploys", "remove", "kept", "--with-data"}), ExitsWith(0));
  EXPECT_THAT(DeployNames(), IsEmpty());
}

}  // namespace

}  // namespace jdbg::test
