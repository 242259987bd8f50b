// -v, JDBG_LOG, the agent's log, and replaying a logged session.

#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

using Logs = Workspace;

TEST_F(Logs, VerboseShowsProcessesCallsAndMiWithTimes) {
  const Result result = Batch({"-v", Subject()}, {"run"});
  EXPECT_THAT(result, Prints(HasSubstr("hello 14")));
  EXPECT_THAT(result.err,
              AllOf(ContainsRegex("T[0-9:]{8}\\.[0-9]+Z [0-9]+ process .*jdbg-agent stdio"),
                    ContainsRegex(" call [^\n]*Describe"),
                    ContainsRegex(" mi> [0-9]+-interpreter-exec"), HasSubstr(" mi< *stopped")));
  EXPECT_EQ(Batch({Subject()}, {"run"}).err.find(" mi> "), std::string::npos);
}

TEST_F(Logs, HoldNoSecretAndAreTheOwnersAlone) {
  environment_["JDBG_LOG"] = At("log");
  environment_["MY_TOKEN"] = "hush-own-1";
  const Words launch = {Subject(), "--env", "API_KEY=hush-given-2", "--env",
                        "CAMERA=rtsp://me:hush-url-3@cam/"};
  const Words arguments = {"--", "show", "$API_KEY", "--password=hush-word-4", "hush-own-1"};
  for (Words words :
       {Words{"run"}, Words{"debug", "--batch", "--ex", "run", "--ex", "show environment", "--ex",
                            "set environment DB_PASSWORD hush-typed-5", "--ex", "show environment",
                            "--ex", "run show --token hush-typed-6"}}) {
    words.insert(words.end(), launch.begin(), launch.end());
    words.insert(words.end(), arguments.begin(), arguments.end());
    EXPECT_THAT(Jdbg(words), Prints(HasSubstr("[hush-given-2]")));
  }
  EXPECT_THAT(Read("log"), AllOf(HasSubstr("*stopped"), Not(HasSubstr("hush"))));
  EXPECT_THAT(Shell("stat -c %a ../log"), Prints("600\n"));
  EXPECT_THAT(Shell("cat $JDBG_HOME/local/run/*/agent.log"),
              Prints(AllOf(HasSubstr("subject"), Not(HasSubstr("hush")))));
}

TEST_F(Logs, HoldNoSecretThatTheDebuggerEscapesOrCutsShort) {
  environment_["JDBG_LOG"] = At("log");
  std::string long_one;
  for (int i = 100; i < 140; ++i) long_one += "hush" + std::to_string(i);
  for (const std::string& secret : Words{R"(a"b\c'hush)", "pässhush", long_one}) {
    EXPECT_THAT(Batch({Subject(), "--env", "API_TOKEN=" + secret},
                      {"start", R"(print (char*)getenv("API_TOKEN"))"}),
                Prints(HasSubstr("hush")));
  }
  EXPECT_THAT(Read("log"), Not(HasSubstr("hush")));
}

TEST_F(Logs, AReplayHasArraysAndADumpsExplanation) {
  environment_["PATH"] += ":" + CudaGdb().parent_path().string();
  environment_["JDBG_LOG"] = At("log");
  const Result live = Batch({"--core", UnpackDump("one_thread_write.debug")},
                            {"gpu array out --size 16", "gpu array out --size 3,4"});
  ASSERT_THAT(live, Prints(HasSubstr("GPU fault")));
  environment_.erase("JDBG_LOG");
  EXPECT_THAT(Batch({"--replay", At("log")}, {}), Prints(live.out));
}

TEST_F(Logs, AReplayOfALogThatIsCutAnywhereEndsAndSaysSo) {
  environment_["JDBG_LOG"] = At("log");
  ASSERT_THAT(Batch({Subject()}, {R"(logpoint Square "{value}")", "start", "next 3", "continue"}),
              ExitsWith(0));
  environment_.erase("JDBG_LOG");
  const std::string log = Read("log");
  for (size_t size = log.find(" mi< "); size < log.rfind("-gdb-exit"); size += 331) {
    EXPECT_THAT(Batch({"--replay", Write("cut", log.substr(0, size))}, {}).err,
                HasSubstr("log ends"))
        << size;
  }
}

TEST_F(Logs, AFileThatCannotBeWrittenIsAnError) {
  environment_["JDBG_LOG"] = At("absent/log");
  EXPECT_THAT(Jdbg({"target", "list"}), FailsWith({"absent/log", "JDBG_LOG"}));
}

TEST_F(Logs, AReplayPrintsWhatTheSessionDid) {
  const Words commands = {"break Square", "run",           "next",   "info locals",
                          "backtrace",    "print nothing", "delete", "finish"};
  environment_["JDBG_LOG"] = At("log");
  const Result live = Batch({Subject()}, commands);
  environment_.erase("JDBG_LOG");
  ASSERT_THAT(live, ExitsWith(1, HasSubstr("result = 1")));

  environment_["JDBG_TARGET"] = "absent";
  const Result replayed = Batch({"--replay", At("log")}, {});
  EXPECT_THAT(replayed, ExitsWith(1, live.out));
  EXPECT_THAT(replayed.err, HasSubstr(R"(No symbol "nothing")"));
  EXPECT_THAT(Batch({"--replay", At("log")}, {"print 7"}).err, HasSubstr("The log has no answer"));
}

TEST_F(Logs, AReplayRunsNoCommandOnThisMachine) {
  environment_["JDBG_LOG"] = At("log");
  ASSERT_THAT(Batch({Subject()}, {"shell touch made", "print 1"}), ExitsWith(0));
  environment_.erase("JDBG_LOG");
  ASSERT_OK(RemoveTree(folder_ / "made"));
  EXPECT_THAT(Batch({"--replay", At("log")}, {}), Prints(HasSubstr("$1 = 1")));
  EXPECT_EQ(Read("work/made"), "<missing>");
}

TEST_F(Logs, AReplayOfAnotherFileIsRefused) {
  EXPECT_THAT(Batch({"--replay", Write("notes", "hello\n")}, {}),
              FailsWith({"no debug session", "JDBG_LOG"}));
  EXPECT_THAT(Batch({"--replay", At("absent")}, {}), FailsWith({"absent", "JDBG_LOG"}));
}

}  // namespace
}  // namespace jdbg::test
