// CPU crashes and hangs, which the recorder catches from inside the program.

#include <csignal>

#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

class Crashes : public Workspace {
 protected:
  Result RunSignals(const std::string& way, Words more = {}) const {
    more.insert(more.begin(), {"run", signals_});
    more.insert(more.end(), {"--", way});
    return Jdbg(more);
  }

  static std::string LineOf(const char* mark) {
    return MarkedLine("tests/signals/signals.cc", mark);
  }

  const Path signals_ = BuildPath("tests/signals/signals");
  const std::string fault_ = "SIGSEGV, a bad access at address 0x0\n.*> +[0-9]+ . [^\n]*// fault";
};

TEST_F(Crashes, AreCaughtWhateverTheProgramDoesAboutThem) {
  for (const char* way : {"plain", "exit", "_exit", "abort", "default", "blocked"}) {
    const Result result = RunSignals(way);
    EXPECT_GT(result.code, 128) << way;
    EXPECT_THAT(result.err, AllOf(ContainsRegex(fault_), Not(HasSubstr("recorder")))) << way;
  }
  EXPECT_THAT(RunSignals("spin", {"--timeout", "1"}).err, ContainsRegex(fault_));
  EXPECT_THAT(RunSignals("_exit").err, HasSubstr("crashed with SIGSEGV, and its handler ended it"));
  EXPECT_THAT(RunSignals("null-call").err, ContainsRegex("#0 +0x0\n +#1 [^\n]*" + LineOf("call")));
  EXPECT_THAT(RunSignals("handled-abort").err, ContainsRegex("SIGABRT.*Backtrace.*signals.cc"));
  for (const char* way : {"overflow", "thread-overflow"})
    EXPECT_THAT(RunSignals(way).err, ContainsRegex("overflowed.*Recurse.*signals.cc")) << way;
  EXPECT_THAT(
      Shell("jdbg run :/bin/sh -- -c 'ulimit -n 50; exec \"$0\" descriptors' " + signals_.string())
          .err,
      ContainsRegex(fault_));
}

TEST_F(Crashes, AreCaughtInAnyDescendant) {
  const Result child = RunSignals("child");
  EXPECT_EQ(child.code, 128 + SIGSEGV);
  EXPECT_THAT(child.err, ContainsRegex("CPU crash in signals .process [0-9]+.: " + fault_));
  if (geteuid() == 0) {
    EXPECT_EQ(RunSignals("other-user").code, 128 + SIGSEGV);
  }
  const Result script =
      Jdbg({"run", WriteScript("wrap", "env A=1 " + signals_.string() + " plain; exit 0")});
  EXPECT_EQ(script.code, 128 + SIGSEGV);
  EXPECT_THAT(script.err, ContainsRegex("wrap started signals.*" + fault_));
}

TEST_F(Crashes, AHealthyProgramBehavesAsItDoesAlone) {
  for (const char* way : {"jump", "on-demand", "vfork", "raised-abort", "actions"}) {
    const Result result = RunSignals(way);
    EXPECT_THAT(result, Prints(RunCommand({.arguments = {signals_, way}}).out)) << way;
    EXPECT_EQ(result.err, "") << way;
  }
  EXPECT_THAT(Jdbg({"run", ":/bin/grep", "--", "TracerPid", "/proc/self/status"}),
              Prints("TracerPid:\t0\n"));
}

TEST_F(Crashes, ADeathTestIsNoCrash) {
  Write("work/dies.cc", R"(#include <gtest/gtest.h>
      TEST(A, Dies) { EXPECT_DEATH(abort(), ""); }
      TEST(A, Crashes) { testing::internal::CaptureStderr(); abort(); })");
  ASSERT_THAT(Shell("g++ -o dies dies.cc -lgtest -lgtest_main"), ExitsWith(0));
  for (const std::string style : {"fast", "threadsafe"}) {
    EXPECT_THAT(
        Jdbg({"run", "./dies", "--", "--gtest_filter=A.Dies", "--gtest_death_test_style=" + style}),
        ExitsWith(0));
  }
  EXPECT_THAT(Jdbg({"run", ":/bin/sh", "--", "-c", "\"$0\"; true", folder_ / "dies"}),
              ExitsWith(128 + SIGABRT));
}

TEST_F(Crashes, SanitizersWorkAndTheirCrashesAreSeen) {
  Write("work/a.c", R"(#include <stdlib.h>
      int main(int count) { if (count == 2) *(volatile int*)8 = 1; if (count == 3) malloc(9); })");
  for (const std::string flags : {"", "-static-libasan"}) {
    ASSERT_THAT(Shell("gcc -w -g -fsanitize=address -o a a.c " + flags), ExitsWith(0));
    // `./dev sanitize` sets options that are meant for jdbg.
    const std::string run = "jdbg run --env ASAN_OPTIONS= ./a";
    EXPECT_THAT(Shell(run), ExitsWith(0));
    EXPECT_THAT(Shell(run + " -- 1").err,
                ContainsRegex(std::string("AddressSanitizer: SEGV.*") +
                              (flags.empty() ? "CPU crash: SIGSEGV.*a.c:2" : "a.c:2")));
    EXPECT_THAT(Shell(run + " -- 1 2").err, HasSubstr("9 byte(s) leaked"));
  }
}

TEST_F(Crashes, AHangShowsEveryThreadGrouped) {
  const Result result =
      Jdbg({"run", "--timeout", "1", WriteScript("wrap", signals_.string() + " deadlock; true")});
  EXPECT_EQ(result.code, 124);
  EXPECT_THAT(result.err,
              ContainsRegex("1 thread of signals\n.*" + LineOf("pause") +
                            ".*3 threads of signals\n.*" + LineOf("wait") + ".*1 thread of wrap"));
}

TEST_F(Crashes, AHangIsShownAfterTheMainThreadHasExited) {
  EXPECT_THAT(RunSignals("main-exits", {"--timeout", "1"}).err,
              ContainsRegex("1 thread of signals\n.*" + LineOf("pause")));
}

TEST_F(Crashes, WhatTheRecorderCannotEnterStillRunsAndSaysSo) {
  Write("work/a.c", "int main() { *(volatile int*)8 = 1; }");
  ASSERT_THAT(Shell("gcc -static -o a a.c"), ExitsWith(0));
  const Result result = Jdbg({"run", "./a"});
  EXPECT_EQ(result.code, 128 + SIGSEGV);
  EXPECT_THAT(result.err, HasSubstr("no backtrace: it is linked statically"));
  EXPECT_THAT(Jdbg({"run", ":/usr/bin/env", "--", "-i", folder_ / "a"}).err,
              HasSubstr("was not in the process"));
  for (const char* shell : {":/bin/sh", ":/bin/bash"}) {
    const Result child = Jdbg({"run", shell, "--", "-c", "\"$0\"; true", folder_ / "a"});
    EXPECT_EQ(child.code, 128 + SIGSEGV);
    EXPECT_THAT(child.err, ContainsRegex("CPU crash in process [0-9]+: SIGSEGV"));
  }
}

TEST_F(Crashes, ATestCanDeclareItsFault) {
  const auto expecting = [&](const std::string& fault, const char* way) {
    return RunSignals(way, {"--env", "JDBG_EXPECT_FAULT=" + fault});
  };
  EXPECT_THAT(expecting("SIGSEGV", "child"), ExitsWith(0));
  EXPECT_THAT(expecting("SIGABRT", "child"), ExitsWith(128 + SIGSEGV));
  EXPECT_THAT(expecting("SIGSEGV", "on-demand"), ExitsWith(1));
  EXPECT_THAT(expecting("(", "plain").err,
              HasSubstr("is '(', which is not part of 'SIGSEGV, a bad"));

  Write("work/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.18)\nproject(p NONE)\nenable_testing()\n"
        "add_test(NAME dies COMMAND sh -c \"kill -SEGV $$\")\n"
        "set_tests_properties(dies PROPERTIES ENVIRONMENT JDBG_EXPECT_FAULT=SIGSEGV)\n");
  EXPECT_THAT(Jdbg({"test"}), Prints(HasSubstr("1 passed")));
}

}  // namespace
}  // namespace jdbg::test
