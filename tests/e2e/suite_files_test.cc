#include "tests/support/separate_board.h"
#include "tests/support/test_reports.h"

namespace jdbg::test {
namespace {

// What a suite sends to a board that does not share this machine's files, and what it does not.
class SuiteFiles : public SeparateBoard {
 protected:
  void WriteSuite(const std::string& tests) {
    Write("work/CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.18)\nproject(p C)\nenable_testing()\nset(S "
          "${CMAKE_SOURCE_DIR})\n" +
              tests);
  }
  v1::TestReport Report() const { return ParseReport(Read("work/jdbg-results/report.json")); }
};

TEST_F(SuiteFiles, ATestSeesNoLeftoversOnABoardOrHere) {
  for (const char* target : {"far", "local"}) {
    WriteSuite(
        "add_test(NAME writes COMMAND sh -c \"mkdir -p new; touch out new/out\")\nadd_test(NAME "
        "reads COMMAND cat out new/out)");
    ASSERT_THAT(Jdbg({"test", "-t", target}), ExitsWith(0));
    WriteSuite("add_test(NAME top COMMAND cat out)\nadd_test(NAME folder COMMAND ls new)");
    EXPECT_THAT(Jdbg({"test", "-t", target}), ExitsWith(1, HasSubstr("2 tests: 2 failed")));
  }
}

TEST_F(SuiteFiles, EmptyFoldersLinkedDataToolsAndTrackedHiddenFoldersArrive) {
  Write("datasets/image", "");
  Write("work/.fixtures/input", "");
  Write("datasets/.env", "");
  Write("work/golden.o", "");
  ASSERT_THAT(Shell("mkdir out tools; ln -s ../datasets data; ln -s .. up; cp /bin/true "
                    "tools/compare; git init -q; git add .fixtures"),
              ExitsWith(0));
  WriteSuite(
      R"(add_test(NAME all COMMAND sh -c "touch $S/out/x && cat $S/data/image $S/.fixtures/input $S/golden.o && $S/tools/compare")
set_tests_properties(all PROPERTIES ENVIRONMENT S=${S}))");
  const Result result = Jdbg({"test"});
  EXPECT_THAT(result, ExitsWith(0));
  EXPECT_THAT(result.err, ContainsRegex("not sent to the board: data/.env, up\n"));
}

TEST_F(SuiteFiles, WhatGitIgnoresStaysHereUntilTheProjectListsIt) {
  Write("work/.gitignore", ".env\nbags/\n");
  Write("work/.env", "KEY=secret");
  Write("work/bags/drive.bag", "");
  Write("work/app.c", "int main() {}");
  WriteSuite(R"(add_executable(app app.c)
add_test(NAME needs COMMAND cat ${S}/bags/drive.bag)
add_test(NAME rejects COMMAND cat ${S}/bags/drive.bag)
set_tests_properties(rejects PROPERTIES WILL_FAIL ON))");
  for (const char* repository : {"true", "git init -q"}) {
    ASSERT_THAT(Shell(repository), ExitsWith(0));
    EXPECT_THAT(
        Jdbg({"test"}),
        ExitsWith(1,
                  HasSubstr("bags was not sent to the board. To send it, list it in extra_files")));
    EXPECT_THAT(Verdicts(Report()), ElementsAre("needs FAILED", "rejects NOT_RUN"));
    ASSERT_THAT(Jdbg({"deploy", "--build-on", "board"}), ExitsWith(0));
    EXPECT_THAT(Shell("find ../far -name .env -o -name '*.bag'"), Prints(""));
  }
  Write("work/jdbg.toml", "[build]\nextra_files = ['bags/']");
  EXPECT_THAT(Jdbg({"test", "-R", "needs"}), ExitsWith(0));
}

TEST_F(SuiteFiles, ATestThatCannotWorkOnTheBoardIsNeverAPass) {
  Write("work/bad.c", "this does not compile");
  Write("work/good.c", "int main() {}");
  WriteSuite(R"(foreach(name bad good)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.c)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} --build . --target ${name})
endforeach()
add_test(NAME tool COMMAND sh -c "no-such-tool --check")
add_test(NAME outside COMMAND cat )" +
             Write("elsewhere/input", "").string() + R"()
add_test(NAME piped COMMAND sh -c "no-such-tool | grep -q word")
add_test(NAME silent COMMAND sh -c "no-such-tool 2>/dev/null")
add_test(NAME honest COMMAND sh -c "echo model: not found; exit 1")
set_tests_properties(bad good tool outside piped silent honest PROPERTIES WILL_FAIL ON))");
  EXPECT_THAT(Jdbg({"test"}), ExitsWith(1));
  EXPECT_THAT(Verdicts(Report()),
              ElementsAre("bad PASSED", "good FAILED", "tool NOT_RUN", "outside NOT_RUN",
                          "piped NOT_RUN", "silent NOT_RUN", "honest PASSED"));
}

TEST_F(SuiteFiles, TimeoutAfterMatchHolds) {
  WriteSuite(R"(add_test(NAME hangs COMMAND sh -c "echo ready; sleep 600")
set_tests_properties(hangs PROPERTIES TIMEOUT_AFTER_MATCH "0.5;^ready"))");
  EXPECT_THAT(Jdbg({"test"}), ExitsWith(124, HasSubstr("timeout of 500ms")));
}

TEST_F(SuiteFiles, ABundleHasNoSecretsAndOpensWithTheBuildThatCrashed) {
  Write("far/login_env", "BOARD_SECRET=from-the-login PLAIN_SETTING=any-setting");
  Write("work/lib.c", "void guilty(int* p) { *p = 1; }");
  Write("work/t.c", R"(#include <stdlib.h>
#include <string.h>
void guilty(int*);
int main(int c, char** v) { char* copy = strdup(getenv("HF_TOKEN")); guilty(0); /* hf_0123456789 */ })");
  WriteSuite(
      "add_library(lib SHARED lib.c)\nadd_executable(t t.c)\ntarget_link_libraries(t lib)\n"
      "add_test(NAME \"rtsp://a:hunter2@cam\" COMMAND t rtsp://a:hunter2@cam/1)");
  ASSERT_THAT(Jdbg({"test", "--env", "HF_TOKEN=hf_0123456789"}), ExitsWith(1));
  EXPECT_THAT(Shell("cp jdbg-results/failures/*.jdbg ../crash.jdbg; { find jdbg-results; find "
                    "jdbg-results -type f | xargs cat; "
                    "tar -xOf ../crash.jdbg cpu.core.zst | zstd -d; } | grep -aoE "
                    "'hunter2|hf_01|from-the-login|any-setting'"),
              ExitsWith(1, ""));

  Write("work/lib.c", "int pad(int n) { return n * n; }\nvoid guilty(int* other) {}");
  Write("work/t.c", "int main() {}");
  ASSERT_THAT(Jdbg({"test"}), ExitsWith(0));
  const Result opened = Batch({"--core", At("crash.jdbg")}, {"backtrace"});
  EXPECT_THAT(opened, Prints(ContainsRegex("#0 [^\n]*guilty .p=0x0.*#1 [^\n]*main .c=2")));
  EXPECT_THAT(opened.err, HasSubstr("lib.c has changed since the crash"));
  EXPECT_THAT(Batch({"t", "--core", At("crash.jdbg")}, {}),
              FailsWith({"t is not the build that crashed"}));
}

}  // namespace

}  // namespace jdbg::test
