// The verdicts and reports of `jdbg run`. tests/gpu/verdicts.sh has them with a real GPU.

#include <csignal>

#include "absl/strings/str_cat.h"
#include "tests/support/made_up_board.h"
#include "tests/support/recorded_faults.h"
#include "tests/support/test_reports.h"

namespace jdbg::test {
namespace {

class Reports : public RecordedFaults {
 protected:
  Result RunLine(const std::string& line, Words options = {}) const {
    options.insert(options.begin(), {"run", ":/bin/sh", "--cwd", folder_});
    options.insert(options.end(), {"--", "-c", line});
    return Jdbg(options);
  }

  // The real one crashes without a GPU's driver. This one runs the program, writes a given log, and
  // exits as the real one does for a program that made no CUDA call.
  void AddSanitizer(const std::string& name, const Path& log) {
    environment_["PATH"] = At("bin").string() + ":" + environment_["PATH"];
    WriteScript("bin/" + name, absl::StrCat(R"(test "$1" != --help || exec echo memcheck racecheck
until test "$1" = --log-file; do shift; done; cp )",
                                            log.string(), R"( "$2"; shift 2; "$@"; exit 255)"));
  }
};

TEST_F(Reports, AGpuFaultIsAnnotatedAtItsLineAndGetsAPage) {
  std::filesystem::copy(SourcePath("tests/data/faults/one_thread_write.cu"),
                        Write("work/a,b/.keep", "").parent_path());
  environment_["GITHUB_ACTIONS"] = "true";
  const Result result =
      RunLine("cp " + UnpackDump("one_thread_write.debug") + R"( "${CUDA_COREDUMP_FILE%.%p}.$$")",
              {"--results", "out"});
  EXPECT_EQ(result.code, 123);
  EXPECT_THAT(result.err, HasSubstr("\n::error file=a%2Cb/one_thread_write.cu,line=5,title=sh::GPU "
                                    "fault: illegal address in scatter(float*, int, long)%0A"));
  EXPECT_EQ(Xpath(folder_ / "out/junit.xml", "concat(//failure/@type, ' ', //testcase/@line)"),
            "GPU_FAULT 5");
  const std::string page = Read("work/out/failures/1-sh.html");
  EXPECT_THAT(
      page,
      ContainsRegex("guilty\"><b>5</b> +out.slot.*thread .77,0,0.*Where the GPU's threads stand"));
  EXPECT_THAT(page, Not(ContainsRegex("<script|src=|href=|url[(]")));
  EXPECT_THAT(Jdbg({"explain", "out/failures/1-sh.jdbg"}), Prints(HasSubstr("illegal address")));
}

TEST_F(Reports, OutputStaysTextInEveryReport) {
  environment_["GITHUB_ACTIONS"] = "true";
  const std::string line =
      R"(printf '<script>&"]]>\t\377\000\033\357\277\276 é 100%%\r\n::error::x\n'; exit 1)";
  const std::string shown = "<script>&\"]]>\t?????? é 100%\n::error::x\n";
  const Result result = RunLine(line, {"--results", "out", "--junit", "deep/j.xml", "--json"});
  EXPECT_EQ(result.code, 1);
  EXPECT_EQ(ParseReport(result.out).tests(0).output(), shown);
  EXPECT_EQ(Xpath(folder_ / "deep/j.xml", "//system-out"), shown);
  EXPECT_THAT(Read("work/out/failures/1-sh.html"),
              AllOf(HasSubstr("&lt;script&gt;&amp;"), Not(HasSubstr("<script"))));
  EXPECT_THAT(result.err, ::testing::EndsWith(" é 100%25%0A::error::x%0A\n"));
}

TEST_F(Reports, SecretsStayOutOfReportsAndBundles) {
  environment_["CI_JOB_TOKEN"] = "tok-from-host";
  environment_["REPO"] = "https://ci:url-password@example.invalid/x";
  environment_["GITHUB_ACTIONS"] = "true";
  const Result result =
      RunLine("echo $API_KEY tok-from-host url-password $COLOUR; kill -SEGV $$",
              {"--env", "API_KEY=key-from-flag", "--env", "COLOUR=magenta", "--results", "out"});
  EXPECT_THAT(result,
              ExitsWith(128 + SIGSEGV, "key-from-flag tok-from-host url-password magenta\n"));
  const Result written =
      Shell("cd out; cat *.* failures/*.html; tar -xOf failures/*.jdbg bundle.json output.txt");
  EXPECT_THAT(written, Prints(HasSubstr("*** *** *** magenta")));
  EXPECT_THAT(written.out + result.err, Not(ContainsRegex("key-from|tok-from|url-pass")));
}

TEST_F(Reports, ThrottlingIsNotedAndPlotted) {
  const MadeUpBoard board(board_root());
  board.Boot(GenerationNamed("Orin"));
  int number = 0;
  for (const auto& [type, state] :
       {std::pair{"pwm-fan", "3"}, {"cpufreq-cpu0", "0"}, {"devfreq-17000000.gpu", "2"}}) {
    const Path device = absl::StrCat("sys/devices/virtual/thermal/cooling_device", number++);
    board.Put(device / "type", type);
    board.Put(device / "cur_state", state);
  }
  const Result result = RunLine("sleep 600", {"--timeout", "1", "--results", "out"});
  EXPECT_EQ(result.code, 124);
  EXPECT_THAT(result.err, HasSubstr("'local' was throttled for heat (devfreq-17000000.gpu)"));
  const v1::TestResult test = ParseReport(Read("work/out/report.json")).tests(0);
  ASSERT_FALSE(test.samples().empty());
  EXPECT_EQ(test.samples(0).celsius().at("GPU"), 41.5);
  EXPECT_EQ(test.samples(0).mhz().at("cpu"), 729);
  EXPECT_THAT(Read("work/out/" + test.page()),
              ContainsRegex("throttled for heat.*Temperature.*<polyline.*Clocks.*gpu0"));
}

TEST_F(Reports, AFailureOfJdbgIsAnErrorAndNoFailedTest) {
  EXPECT_THAT(Jdbg({"run", "missing", "--junit", "j.xml"}), FailsWith({"no program 'missing'"}));
  EXPECT_EQ(Xpath(folder_ / "j.xml", "concat(count(//failure), ' ', count(//error))"), "0 1");
  EXPECT_THAT(RunLine("touch ran", {"--junit", "/dev/null/j.xml"}), FailsWith({"--junit"}));
  EXPECT_FALSE(IsFile(folder_ / "ran"));
}

TEST_F(Reports, RepeatRunsUntilTheFirstFailure) {
  const Result result =
      RunLine("echo >>runs; test $(wc -l <runs) != 3 || exit 7", {"--repeat", "9"});
  EXPECT_EQ(result.code, 7);
  EXPECT_THAT(result.err, HasSubstr("stopped at run 3 of 9"));
  EXPECT_THAT(RunLine("echo x", {"--repeat", "3"}), Prints("x\nx\nx\n"));
  EXPECT_THAT(Jdbg({"run", ":/bin/cat", "--repeat", "2"}, "in\n"), Prints("in\nin\n"));
  EXPECT_THAT(Shell("jdbg run :/bin/sh --cwd $PWD --repeat 999999 --junit j.xml -- -c 'trap exit "
                    "TERM; touch began' & "
                    "until [ -e began ]; do sleep 0.05; done; kill $!; wait $!"),
              ExitsWith(128 + SIGTERM));
  EXPECT_EQ(Xpath(folder_ / "j.xml", "//error/@message"), "not run: was cancelled");
  EXPECT_THAT(RunLine("true", {"--repeat", "0"}), FailsWith({"--repeat"}));
}

TEST_F(Reports, FetchBringsMatchesBackEvenAfterAFailure) {
  const Result result = RunLine(
      "mkdir -p o/p; touch 'a b.png' .h.png o/c.png o/p/d.txt o/e.txt '$(x).png'; ln -s ../up "
      "link; echo hi >../up; "
      "exit 2",
      {"--fetch", "*.png", "--fetch", "o/**/*.txt", "--fetch", "../up", "--fetch", "o/p", "--fetch",
       "link", "--fetch", "none?"});
  EXPECT_EQ(result.code, 2);
  EXPECT_THAT(result.err, ContainsRegex("no file on 'local' matches .*none"));
  EXPECT_THAT(Shell("cd jdbg-results/files; find . -type f | LC_ALL=C sort; cat up"),
              Prints("./$(x).png\n./a b.png\n./link\n./o/e.txt\n./o/p/d.txt\n./up\nhi\n"));
}

TEST_F(Reports, RunServesAsCmakesEmulator) {
  EXPECT_THAT(Jdbg({"run", "--", Subject(), "show", "--timeout"}), Prints("[--timeout]\n"));
  EXPECT_THAT(Jdbg({"run", "--"}), FailsWith({"PROGRAM is required"}));
}

TEST_F(Reports, TheSanitizerDoesNotHideHowAProgramEnded) {
  AddSanitizer("compute-sanitizer", Write("log", "========= COMPUTE-SANITIZER\n"));
  const Words sanitize = {"--sanitize", "memcheck"};
  const Result clean = RunLine("echo out; echo err >&2", sanitize);
  EXPECT_THAT(clean, Prints("out\n"));
  EXPECT_EQ(clean.err, "err\n");
  Write("board/usr/lib/libcuda.so.1", "");
  EXPECT_THAT(RunLine("true", {"--sanitize", "racecheck"}).err,
              HasSubstr("a GPU fault cannot be seen: racecheck"));
  EXPECT_EQ(RunLine("true", {"--sanitize", "racecheck", "--dump", "off"}).err, "");
  EXPECT_THAT(RunLine("exit 3", sanitize), ExitsWith(3, ""));
  EXPECT_THAT(RunLine("kill -SEGV $$", sanitize), ExitsWith(128 + SIGSEGV, ""));
  EXPECT_THAT(RunLine("sleep 600", {"--sanitize", "racecheck", "--timeout", "1"}),
              ExitsWith(124, ""));
  EXPECT_THAT(Jdbg({"run", ":/no/such", "--sanitize", "memcheck"}),
              FailsWith({"no program /no/such"}));
}

TEST_F(Reports, AFindingIsNoPass) {
  const Words sanitize = {
      "--sanitize", "memcheck", "--source-root", SourcePath("tests/data/findings"),
      "--junit",    "j.xml",    "--bundle",      "b.jdbg"};
  AddSanitizer("cuda-memcheck",
               SourcePath("tests/data/findings/logs/stray_store.debug.memcheck.txt"));
  // The machine's own may come before it.
  WriteScript("bin/compute-sanitizer", "exit 1");
  const Result result = RunLine("echo fine", sanitize);
  EXPECT_THAT(result, ExitsWith(123, "fine\n"));
  const std::string finding =
      "Invalid __global__ write of size 4 bytes, 28 times.*> +4 . +out.i. = n";
  EXPECT_THAT(result.err, ContainsRegex(finding));
  EXPECT_THAT(Jdbg({"explain", "b.jdbg"}), Prints(ContainsRegex(finding)));
  EXPECT_EQ(Xpath(folder_ / "j.xml", "concat(//failure/@type, ' ', //testcase/@line)"),
            "SANITIZER_FINDING 4");
}

TEST_F(Reports, AKernelsAssertIsBlamedOnItsOwnLineAndNotOnItsLaunch) {
  AddSanitizer("compute-sanitizer",
               SourcePath("tests/data/findings/logs/failed_assert.debug.memcheck.txt"));
  const Words options = {"--sanitize", "memcheck",      "--junit",
                         "j.xml",      "--source-root", SourcePath("tests/data/faults")};
  const Result result = RunLine(
      "echo 'failed_assert.cu:5: void checkLabel(int): block: [2,0,0], thread: "
      "[41,0,0] Assertion `label < classes` failed.' >&2",
      options);
  EXPECT_EQ(result.code, 123);
  EXPECT_EQ(Xpath(folder_ / "j.xml", "string(//testcase/@line)"), "5");
}

TEST_F(Reports, ASanitizerThatDoesNotWorkIsNoPass) {
  AddSanitizer("compute-sanitizer", Write("log",
                                          "========= Error: GPU debugging features are "
                                          "disabled.\n========= ERROR SUMMARY: 1 error\n"));
  EXPECT_THAT(RunLine("true", {"--sanitize", "memcheck"}),
              FailsWith({"features are disabled", "jdbg doctor"}));
  WriteScript("bin/compute-sanitizer", "test $1 != --help || echo memcheck");
  EXPECT_THAT(RunLine("true", {"--sanitize", "memcheck"}),
              FailsWith({"before the program had ended"}));
}

}  // namespace
}  // namespace jdbg::test
