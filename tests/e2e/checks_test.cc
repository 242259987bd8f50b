// --guard, --catch nan and `jdbg check`, with a stand-in driver and recorded logs of the sanitizer.
// tests/gpu/checks.sh does this with the real ones.

#include "absl/strings/str_cat.h"
#include "tests/support/recorded_faults.h"
#include "tests/support/test_reports.h"

namespace jdbg::test {
namespace {

std::string BugLine(const std::string& mark) {
  return MarkedLine("tests/memory_driver/memory_bugs.cc", mark);
}

class Checks : public RecordedFaults {
 protected:
  static std::string Program() { return BuildPath("tests/memory_bugs"); }

  Result RunBug(Words words, const std::string& kind, const std::string& bug) const {
    words.insert(words.end(), {Program(), "--bundle", "b.jdbg", "--", kind, bug});
    return Jdbg(words);
  }

  Result Guarded(const std::string& kind, const std::string& bug) const {
    return RunBug({"run", "--guard"}, kind, bug);
  }

  Result GuardedOnAnOldDriver(const std::string& kind, const std::string& bug) const {
    return RunBug({"run", "--guard", "--env", "FAKE_CUDA_OLD=1"}, kind, bug);
  }

  static auto Finds(const std::string& title, const std::string& kind, const std::string& mark) {
    return AllOf(testing::Field(&Result::code, 123),
                 testing::Field(&Result::err,
                                ContainsRegex(absl::StrCat(title, ".*allocated at ", BugLine(kind),
                                                           ".*Call chain.*", BugLine(mark)))));
  }

  // It runs the program, notes its own arguments, and writes TOOL.log if there is one.
  void AddSanitizer(const std::string& tools = "memcheck racecheck initcheck synccheck") {
    environment_["PATH"] = At("bin").string() + ":" + environment_["PATH"];
    WriteScript(
        "bin/compute-sanitizer",
        absl::StrCat("test $1 != --help || exec echo --padding --print-limit ", tools,
                     "\nlog=", folder_.string(), "/$2.log; echo \"$*\" >>", folder_.string(),
                     R"(/calls
until test "$1" = --log-file; do shift; done; cat $log >"$2" 2>/dev/null; shift 2; "$@")"));
  }

  void Record(const std::string& tool, const std::string& log) const {
    std::filesystem::copy(SourcePath("tests/data/findings/logs") / log, folder_ / (tool + ".log"));
  }
};

TEST_F(Checks, GuardFindsAWritePastEachKindOfMemory) {
  for (const char* kind : {"device", "async", "mapped", "managed"}) {
    EXPECT_THAT(RunBug({"run"}, kind, "write"), Prints("done\n"));
    // Of the launches since the last wait, the others only read it, or do not have it.
    const auto overrun = Finds("buffer overrun in put.*write of 4 bytes", kind, "write");
    EXPECT_THAT(Guarded(kind, "write"), overrun);
    EXPECT_THAT(GuardedOnAnOldDriver(kind, "write"), overrun);
  }
  const v1::Fault fault = Explain(folder_ / "b.jdbg").fault();
  EXPECT_EQ(fault.kind(), v1::Fault::BUFFER_OVERRUN);
  EXPECT_EQ(fault.allocation().bytes(), 4000);
  EXPECT_EQ(fault.launch().number(), 2);
  EXPECT_THAT(Guarded("pitched", "write").err, ContainsRegex("illegal address.*4,096 bytes"));
}

TEST_F(Checks, InitcheckIsEndedWhenItHasNoMoreToReport) {
  AddSanitizer();
  Record("initcheck", "unwritten_read.debug.initcheck.txt");
  ASSERT_THAT(
      Shell("for i in {1..67}; do head -n -1 initcheck.log; done >many; mv many initcheck.log"),
      ExitsWith(0));
  const Result result = Jdbg({"run", "--sanitize", "initcheck", ":/bin/sleep", "--", "1000"});
  EXPECT_EQ(result.code, 123);
  EXPECT_THAT(result.err,
              ContainsRegex("unwritten_read.cu:2.*initcheck was ended after 200 reports"));
}

TEST_F(Checks, ASanitizerThatSawNothingIsNoPass) {
  AddSanitizer();
  Write("work/racecheck.log",
        "========= Error: Target application terminated before first instrumented API call\n");
  const Result result = RunBug({"check", "--json"}, "device", "none");
  EXPECT_THAT(result.out, AllOf(HasSubstr("UNCHECKED"), HasSubstr("racecheck saw no CUDA call")));
  EXPECT_THAT(result.err, Not(HasSubstr("no findings")));
}

TEST_F(Checks, GuardMakesAReadPastTheEndFault) {
  for (const char* kind : {"device", "pitched", "async", "mapped"}) {
    const Result result = Guarded(kind, "read");
    EXPECT_EQ(result.code, 123) << kind;
    EXPECT_THAT(result.err, ContainsRegex("illegal address in get.*" + BugLine("read")));
  }
}

TEST_F(Checks, GuardFindsAUseAfterFree) {
  for (const char* kind : {"device", "async", "mapped"}) {
    EXPECT_THAT(Guarded(kind, "freed").err,
                ContainsRegex("illegal address.*" + BugLine("freed") + ".*, freed at"));
  }
  for (const char* kind : {"device", "async", "mapped", "managed"})
    EXPECT_THAT(GuardedOnAnOldDriver(kind, "freed"), Finds("write after free", kind, "freed"));
}

TEST_F(Checks, GuardFindsACopyThatIsTooLongAtItsCall) {
  for (const char* bug : {"upload", "download", "memset"}) {
    const auto found = ContainsRegex("buffer overrun\n.*" + BugLine(bug) +
                                     ".*copy of 3.?993 bytes.*allocated at " + BugLine("device"));
    for (const Result& result : {Guarded("device", bug), GuardedOnAnOldDriver("device", bug)}) {
      EXPECT_EQ(result.code, 123) << bug;
      EXPECT_THAT(result.err, found);
    }
    EXPECT_THAT(Jdbg({"explain", "b.jdbg"}), Prints(found));
  }
  EXPECT_THAT(Batch({Program(), "--guard"}, {"run device download", "print bytes", "continue"}),
              Prints(ContainsRegex("buffer overrun.*[$]1 = 4000.*refused")));
}

TEST_F(Checks, GuardFindsRowsThatEndPastAnAllocation) {
  for (const auto& [bug, bytes] : {std::pair{"rows", "4.?001"},
                                   {"slices", "4.?001"},
                                   {"words", "4.?004"},
                                   {"image", "4.?002"}}) {
    const Result result = Guarded("device", bug);
    EXPECT_EQ(result.code, 123) << bug;
    EXPECT_THAT(result.err, ContainsRegex(absl::StrCat("buffer overrun\n.*", BugLine(bug),
                                                       ".*copy of ", bytes, " bytes")));
  }
  EXPECT_THAT(Guarded("device", "none"), Prints("done\n"));
}

TEST_F(Checks, GuardFindsACopyThatStartsPastTheEnd) {
  for (const char* bug : {"at the end", "beyond"}) {
    const auto found = ContainsRegex("buffer overrun\n.*" + BugLine(bug) +
                                     ".*copy of 4 bytes.*allocated at " + BugLine("device"));
    EXPECT_THAT(Guarded("device", bug).err, found);
    EXPECT_THAT(GuardedOnAnOldDriver("device", bug).err, found);
  }
}

TEST_F(Checks, ANegativeLengthIsShownAsOne) {
  EXPECT_THAT(Guarded("device", "negative").err,
              ContainsRegex("copy at global address.*its length is -4 bytes"));
}

TEST_F(Checks, RowsThatEndInMemchecksPaddingAreRefused) {
  AddSanitizer();
  for (const char* bug : {"rows", "slices", "image"})
    EXPECT_EQ(RunBug({"run", "--sanitize", "memcheck"}, "device", bug).out, "refused\ndone\n")
        << bug;
  EXPECT_EQ(RunBug({"run", "--sanitize", "memcheck"}, "device", "none").out, "done\n");
}

TEST_F(Checks, PaddingHidesNoOtherKindOfCopy) {
  AddSanitizer();
  for (const std::string bug : {"peer", "to array", "from array", "batch", "box", "texels", "node",
                                "update", "any copy", "any set"}) {
    const std::string line = BugLine(bug == "box" || bug == "texels" ? "boxes" : bug);
    const Result result = Guarded("device", bug);
    EXPECT_EQ(result.code, 123) << bug;
    EXPECT_THAT(result.err,
                ContainsRegex(absl::StrCat("buffer overrun\n.*", line, ".*copy of 4.?00",
                                           bug == "texels" ? 8 : 1, " bytes")));
    EXPECT_EQ(RunBug({"run", "--sanitize", "memcheck"}, "device", bug).out, "refused\ndone\n")
        << bug;
    EXPECT_THAT(RunBug({"run"}, "device", bug), Prints("done\n"));
  }
}

TEST_F(Checks, AGuardedAllocationHasItsOwnRange) {
  EXPECT_THAT(Guarded("device", "range"), Prints("from 0, 4000 and 4000 bytes\ndone\n"));
}

TEST_F(Checks, GuardLooksOnceMoreAtTheExit) {
  const Result result = Guarded("device", "before");
  EXPECT_THAT(result, Finds("buffer underrun.*8 bytes before its start", "device", "before"));
  EXPECT_EQ(result.out, "done\n");
}

TEST_F(Checks, LaunchesThatMayEachHaveWrittenAreAllNamed) {
  EXPECT_EQ(Guarded("device", "both").code, 123);
  const v1::Explanation explanation = Explain(folder_ / "b.jdbg");
  EXPECT_FALSE(explanation.fault().has_launch());
  EXPECT_EQ(explanation.launches_in_flight_size(), 2);
}

TEST_F(Checks, GuardSaysWhatItCouldNotCover) {
  EXPECT_EQ(Guarded("device", "none").err, "");
  const Result managed = Guarded("managed", "read");
  EXPECT_THAT(managed, Prints("done\n"));
  EXPECT_THAT(managed.err, HasSubstr("no reads, around 1 allocation of managed memory"));
  EXPECT_THAT(GuardedOnAnOldDriver("mapped", "read").err,
              ContainsRegex("1 allocation of device memory: the driver lacks.*of pinned host"));
  const Result idle = Jdbg({"run", "--guard", "--json", ":/bin/true"});
  EXPECT_THAT(idle.out, AllOf(HasSubstr("UNCHECKED"), HasSubstr("nothing was checked")));

  Write("work/static.c", "int main() {}");
  ASSERT_THAT(Shell("gcc -static -o static static.c"), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", "--guard", "./static", "--json"}),
              Prints(ContainsRegex("UNCHECKED.*it is linked statically")));
}

TEST_F(Checks, AHealthyProgramPassesWithinASixteenthOfTheMemory) {
  for (const char* kind : {"device", "async", "mapped", "managed"}) {
    for (const Result& result : {Guarded(kind, "churn"), GuardedOnAnOldDriver(kind, "churn")}) {
      ASSERT_THAT(result, ExitsWith(0)) << kind;
      EXPECT_LE(std::stoi(result.out), 256) << kind;
    }
    // A second free fails, as it does alone.
    EXPECT_THAT(Guarded(kind, "twice"), ExitsWith(0)) << kind;
  }
}

TEST_F(Checks, OnlyANewNanIsCaught) {
  const Result old = RunBug({"run", "--catch", "nan"}, "device", "old");
  EXPECT_THAT(old, Prints("launched\ndone\n"));
  EXPECT_THAT(old.err, HasSubstr("could not look into all that these kernels write: put."));
  EXPECT_THAT(RunBug({"run", "--catch", "nan"}, "managed", "nan"),
              Finds("NaN or Inf in put.*NaN in element 700 of argument 1", "managed", "nan"));
  EXPECT_THAT(RunBug({"run", "--catch", "nan"}, "device", "recycled"),
              Finds("NaN in element 21 of argument 1", "device", "recycled"));
  EXPECT_THAT(RunBug({"run", "--catch", "nan", "--guard"}, "device", "inf"),
              Finds("-Inf in element 2 of argument 1", "device", "inf"));
  EXPECT_EQ(Explain(folder_ / "b.jdbg").fault().bad_value().element(), 2);
}

TEST_F(Checks, ADebuggerStopsAtTheLaunchAndCanGoOn) {
  const Result nan =
      Batch({Program(), "--catch", "nan"}, {"run device nan", "print index", "continue"});
  EXPECT_THAT(nan, Prints(ContainsRegex("NaN in element 700.*[$]1 = 700.*launched\ndone")));
  EXPECT_THAT(nan.err, HasSubstr("could not look into"));
  EXPECT_THAT(Batch({Program(), "--guard"}, {"run device write", "print count", "continue"}),
              Prints(ContainsRegex("buffer overrun.*" + BugLine("write") + ".*[$]1 = 1000.*done")));
}

TEST_F(Checks, OptionsThatWouldCheckNothingAreRefused) {
  EXPECT_THAT(Jdbg({"run", "--guard", "--dump", "off", Program()}), FailsWith({"--dump off"}));
  EXPECT_THAT(Jdbg({"debug", "--catch", "nan", "--dump", "off", Program()}),
              FailsWith({"--dump off"}));
  EXPECT_THAT(Jdbg({"run", "--guard", "--sanitize", "memcheck", Program()}),
              FailsWith({"jdbg check"}));
  EXPECT_THAT(Jdbg({"run", "--catch", "inf", Program()}), FailsWith({"nan"}));
  EXPECT_THAT(Jdbg({"run", "--sanitizer-option=--padding=8", Program()}),
              FailsWith({"--sanitize"}));
  EXPECT_THAT(Jdbg({"check", "--sanitizer-option=--log-file=x", Program()}), FailsWith({"report"}));
  EXPECT_THAT(Jdbg({"check", "--sanitizer-option=--padding 8", Program()}),
              FailsWith({"one word"}));
}

TEST_F(Checks, MemcheckGetsPaddingUnlessTheUserHasGivenTheirOwn) {
  AddSanitizer();
  EXPECT_THAT(RunBug({"run", "--sanitize", "memcheck"}, "device", "none"), Prints("done\n"));
  RunBug({"run", "--sanitize", "memcheck", "--sanitizer-option=--padding=8",
          "--sanitizer-option=--kernel-name=kns=a b;$(c)"},
         "device", "none");
  EXPECT_THAT(Read("work/calls"),
              ContainsRegex("^--tool memcheck [^\n]*--padding 32768 --log-file.*\n"
                            "--tool memcheck --print-limit 2000 --padding=8 --kernel-name=kns=a "
                            "b;[$].c. --log-file"));
}

TEST_F(Checks, CheckGivesOneListMergedByLine) {
  AddSanitizer();
  const Result clean = RunBug({"check"}, "device", "none");
  EXPECT_THAT(clean, Prints("done\ndone\ndone\ndone\ndone\n"));
  EXPECT_THAT(clean.err, HasSubstr("no findings"));

  Record("memcheck", "stray_store.debug.memcheck.txt");
  Record("racecheck", "shared_race.lineinfo.racecheck.txt");
  Record("initcheck", "stray_store.debug.memcheck.txt");
  const Result result =
      RunBug({"check", "--junit", "j.xml", "--source-root", SourcePath("tests/data/findings")},
             "device", "write");
  EXPECT_EQ(result.code, 123);
  const std::string list =
      "memcheck, initcheck: Invalid __global__ write.*> +4 .*\nracecheck: Race.*> +3 .*"
      "\nguard: buffer overrun in put.*allocated at " +
      BugLine("device");
  EXPECT_THAT(result.err, ContainsRegex(list + ".*3 findings"));
  EXPECT_THAT(Jdbg({"explain", "b.jdbg"}), Prints(ContainsRegex(list)));
  EXPECT_EQ(Xpath(folder_ / "j.xml", "concat(//failure/@type, ' ', //testcase/@line)"),
            "SANITIZER_FINDING 4");
  EXPECT_EQ(RunBug({"check"}, "device", "none").code, 123);
}

TEST_F(Checks, CheckIsNoPassIfACheckerBreaksOrItsRunFails) {
  AddSanitizer();
  EXPECT_EQ(Jdbg({"check", ":/bin/sh", "--", "-c", "test -z $JDBG_SANITIZED || exit 7"}).code, 7);
  Write("work/racecheck.log", "========= Error: GPU debugging features are disabled.\n");
  const Result broken = RunBug({"check"}, "device", "none");
  EXPECT_EQ(broken.code, 125);
  EXPECT_THAT(broken.err, HasSubstr("features are disabled"));
  EXPECT_THAT(RunBug({"check"}, "device", "write").err,
              ContainsRegex("guard: buffer overrun.*Not every checker ran"));
}

}  // namespace
}  // namespace jdbg::test
