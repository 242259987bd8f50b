// What tests/gpu/record.sh and recorder.sh recorded on an H100, through today's code.

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "tests/support/session_fixture.h"

namespace jdbg::test {
namespace {

class GpuReplay : public SessionFixture {
 protected:
  GpuReplay() { environment_["JDBG_NVDISASM"] = CachePath("cuda-gdb/bin/nvdisasm"); }

  static Path LogOf(const std::string& name) {
    return SourcePath("tests/data/sessions") / (name + ".log");
  }

  Result Replay(const std::string& name) const {
    return Batch(
        {"--replay", LogOf(name), "--source-root", SourcePath("tests/gpu"), "--source-root",
         SourcePath("tests/data/faults"), "--source-root", SourcePath("tests/data/probes")},
        {});
  }

  // Without the explanation that the run stored in it, so all comes from the dump and the launches.
  Result ExplainAfresh(const std::string& name) const {
    EXPECT_THAT(Shell(absl::StrCat("tar -xf ", SourcePath("tests/data/bundles").string(), "/", name,
                                   R"(.jdbg && python3 -c 'import json
bundle = json.load(open("bundle.json")); del bundle["explanation"]
json.dump(bundle, open("bundle.json", "w"))' && tar -cf fresh.jdbg bundle.json *.zst)")),
                ExitsWith(0));
    // A deploy puts the symbols into the store.
    if (const Path symbols = SourcePath("tests/data/bundles") / name; IsFile(symbols))
      Jdbg({"deploy", "--force", symbols});
    return Jdbg({"explain", "fresh.jdbg", "--source-root", SourcePath("tests/data/bugs")});
  }
};

TEST_F(GpuReplay, AKernelsStopStepsAndFocus) {
  EXPECT_THAT(Replay("kernel"),
              Prints(ContainsRegex("Temporary breakpoint 1, Fill.*18\t  value = weight < 0.*"
                                   ".77,0,0. +-1  <- outlier.*19\t.*[$]1 = nan.*thread .78,0,0.*"
                                   "20\t.*[$]2 = 80.5.*4768 in Fill.*corner is 2.5\n")));
}

TEST_F(GpuReplay, AFaultHasItsThread) {
  const Result result = Replay("fault");
  EXPECT_THAT(result.out + result.err,
              ContainsRegex("GPU fault: illegal address in scatter.*> +5 .*block .5,0,0., thread "
                            ".77,0,0.*[$]1 = 77"));
}

TEST_F(GpuReplay, AFarThreadStopsInEachLap) {
  EXPECT_THAT(Replay("far_thread"),
              Prints(ContainsRegex("block .2000,0,0., thread .250,0,0.*[$]1 = 0\n.*"
                                   "block .2000,0,0., thread .250,0,0.*[$]2 = 1\n")));
}

TEST_F(GpuReplay, AnApiErrorStopsAtTheUsersCall) {
  const Result result = Replay("api_error");
  EXPECT_THAT(result.out + result.err, HasSubstr("needs more registers"));
  EXPECT_THAT(result, Prints(ContainsRegex("86\t +Greedy<<<1, 1024>>>.*[$]1 = true")));
}

TEST_F(GpuReplay, AnAttachShowsWhereTheThreadsStand) {
  EXPECT_THAT(Replay("attach"), Prints(ContainsRegex("192 in Spin.*64 in Spin.*[$]1 = 0")));
}

TEST_F(GpuReplay, AnEditorStopsChangesFocusAndSteps) {
  Start({.replay = LogOf("editor_steps")});
  v1::SetBreakpointsRequest request;
  ASSERT_TRUE(RE2::PartialMatch(ReadFile(LogOf("editor_steps")).value(), R"(info line \\"([^\\]+))",
                                request.mutable_file()));
  request.add_breakpoints()->set_line(18);
  request.mutable_breakpoints(0)->set_condition("block 5 thread 77");
  ASSERT_OK(session_->SetBreakpoints(request).status());
  v1::ThreadId thread = Move(Resume::RUN).stopped().thread();
  EXPECT_EQ(thread.gpu().thread().x(), 77);
  EXPECT_EQ(Frame().place().line(), 18);

  thread.mutable_gpu()->mutable_thread()->set_x(78);
  ASSERT_OK(session_->Focus(thread));
  EXPECT_EQ(NextStop().value().stopped().thread().gpu().thread().x(), 78);
  Resume step;
  step.set_motion(Resume::STEP_OVER);
  *step.mutable_thread() = thread;
  ASSERT_OK(session_->Resume(step));
  EXPECT_EQ(NextStop().value().stopped().thread().gpu().thread().x(), 78);
  EXPECT_EQ(Frame().place().line(), 19);
}

TEST_F(GpuReplay, AnEditorIsLedToTheFault) {
  Start({.replay = LogOf("editor_fault")});
  EXPECT_EQ(Move(Resume::RUN).stopped().thread().gpu().thread().x(), 77);
}

TEST_F(GpuReplay, TheRightOneOfManyLaunches) {
  EXPECT_THAT(ExplainAfresh("two_stages"),
              Prints(ContainsRegex("launch 423.*> +5 .*main at [^\n]*two_stages.cu:10.*"
                                   "2,048 bytes, allocated at two_stages.cu:8.*= 4294967296")));
}

TEST_F(GpuReplay, AGraphThatUsesFreedMemory) {
  EXPECT_THAT(ExplainAfresh("freed_in_graph"),
              Prints(ContainsRegex("in a graph: launch 2.*> +15 .*Captured in [^\n]*graph.cu:11.*"
                                   "allocated at freed_in_graph.cu:8, freed at :14")));
}

TEST_F(GpuReplay, ATritonKernelsPythonLines) {
  EXPECT_THAT(ExplainAfresh("triton_oob.py"),
              Prints(ContainsRegex("> +6 .*# GUILTY.*launch 2.*> +9 . spread")));
}

}  // namespace
}  // namespace jdbg::test
