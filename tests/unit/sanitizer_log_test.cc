#include "client/lib/faults/sanitizer_log.h"

#include "absl/strings/str_cat.h"
#include "client/lib/faults/explanation_view.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

faults::SanitizerReport ReadLog(const std::string& log) {
  return faults::ReadSanitizerLog(log, faults::SourceFinder(SourceMap({})));
}

std::vector<std::string> Summaries(const std::string& log) {
  std::vector<std::string> summaries;
  const faults::SanitizerReport report = ReadLog(log);
  EXPECT_EQ(report.failure, "");
  for (const v1::SanitizerFinding& finding : report.findings) {
    summaries.push_back(absl::StrCat(Path(finding.location().file()).filename().string(), ":",
                                     finding.location().line(), " ", faults::FormatTitle(finding)));
  }
  return summaries;
}

std::string RecordedLog(const std::string& name) {
  return ReadFile(SourcePath("tests/data/findings/logs/" + name + ".txt")).value();
}

TEST(SanitizerLog, KeepsTheLaunchFromTheUsersOwnFrame) {
  const faults::SanitizerReport report = ReadLog(
      "========= Invalid __global__ write of size 8 bytes\n"
      "=========     at fill+0xe0\n"
      "=========     Saved host backtrace up to driver entry point at kernel launch time\n"
      "=========         Host Frame: PyObject_Call [0x14b12b]\n"
      "=========                        in /usr/bin/python3\n"
      "=========         Host Frame: run in /usr/lib/python3/dist-packages/triton/jit.py:744\n"
      "=========         Host Frame: <module> in /src/infer.py:10\n");
  ASSERT_EQ(report.findings.size(), 1);
  ASSERT_EQ(report.findings[0].launch_frames_size(), 1);
  EXPECT_EQ(report.findings[0].launch_frames(0).location().file(), "/src/infer.py");
  EXPECT_TRUE(report.findings[0].launch_frames(0).is_python());
}

TEST(SanitizerLog, MergesEachToolsRecordedReportsByLine) {
  for (const auto& [name, summary] :
       {std::pair{"stray_store.debug.memcheck",
                  "stray_store.cu:4 Invalid __global__ write of size 4 bytes, 28 times"},
        {"stray_store.plain.memcheck", ":0 Invalid __global__ write of size 4 bytes, 28 times"},
        {"one_thread_write.debug.memcheck",
         "one_thread_write.cu:5 Invalid __global__ write of size 4 bytes"},
        {"inlined_header.lineinfo.memcheck",
         "sampler.cuh:5 Invalid __global__ read of size 4 bytes, 2 times"},
        {"failed_assert.debug.memcheck", ":0 Warp assert"},
        {"failed_call.debug.memcheck",
         "failed_call.cu:4 Program hit cudaErrorInvalidValue (error 1) due to \"invalid argument\" "
         "on CUDA API call to cudaFree"},
        {"shared_race.lineinfo.racecheck",
         "shared_race.cu:3 Race on a write of shared memory, 3 times"},
        {"unwritten_read.debug.initcheck",
         "unwritten_read.cu:2 Uninitialized __global__ memory read of size 4 bytes, 3 times"},
        {"wrong_mask.lineinfo.synccheck",
         "wrong_mask.cu:5 Barrier error detected. Invalid arguments, 17 times"}}) {
    EXPECT_THAT(Summaries(RecordedLog(name)), ElementsAre(summary));
  }
  EXPECT_THAT(ReadLog(RecordedLog("inlined_header.lineinfo.memcheck")).notes,
              ElementsAre(HasSubstr("left out 63 more")));
  EXPECT_THAT(
      ReadLog(RecordedLog("shared_race.lineinfo.racecheck")).findings.at(0).details(),
      ElementsAre(
          "against a read in reverse(int *) at /src/findings/shared_race.cu:4 [1024 hazards]"));
}

// Not recorded: this follows the manuals of cuda-memcheck 10.2 and compute-sanitizer 11.4.
TEST(SanitizerLog, ReadsTheWordingOfOlderReleases) {
  const std::string log = R"(========= CUDA-MEMCHECK
========= Invalid __global__ read of size 8
=========     at 0x000001c8 in /my work/blur.cu:21:ns::blur(float*, int)
=========     by thread (3,0,0) in block (1,0,0)
=========     Address 0x100c40000 is out of bounds
=========     Device Frame:/my work/blur.cu:21:ns::blur(float*, int) (ns::blur(float*, int) : 0x1c8)
=========     Saved host backtrace up to driver entry point at kernel launch time
=========     Host Frame:/usr/lib/libcuda.so.1 (cuLaunchKernel + 0x218) [0x1f0af8]
=========
========= Program hit cudaErrorLaunchFailure (error 4) due to "unspecified launch failure" on CUDA API call to cudaMemcpy.
=========
========= WARN: Race reported between Read access at 0x00000090 in /w/sum.cu:7:sum(int*)
=========     and Write access at 0x000000b0 in /w/sum.cu:8:sum(int*) [4 hazards]
=========
========= Invalid __shared__ write of size 4 bytes
=========     at 0x70 in /usr/local/cuda/include/device_atomic_functions.hpp:107:_Z9atomicAddPii
=========     Device Frame:/w/count.cu:12:count(int *) [0x2d0]
=========
========= A kind of report that no release has yet
========= ERROR SUMMARY: 5 errors
)";
  EXPECT_THAT(Summaries(log), ElementsAre("blur.cu:21 Invalid __global__ read of size 8",
                                          "sum.cu:7 Race on a read of shared memory",
                                          "count.cu:12 Invalid __shared__ write of size 4 bytes",
                                          ":0 A kind of report that no release has yet"));
  const v1::SanitizerFinding first = ReadLog(log).findings.at(0);
  ASSERT_EQ(first.frames_size(), 1);
  EXPECT_EQ(faults::FormatFrame(first.frames(0)), "ns::blur(float*, int) at /my work/blur.cu:21");
  EXPECT_EQ(first.frames(0).offset(), "0x1c8");
}

TEST(SanitizerLog, TellsItsOwnFailureFromAQuietRun) {
  EXPECT_THAT(
      Summaries(
          "========= COMPUTE-SANITIZER\n========= Error: process didn't terminate successfully\n"
          "========= Target application returned an error\n========= ERROR SUMMARY: 0 errors\n"),
      IsEmpty());
  for (const std::string text : {"Error: Device not supported. Please refer to the manual",
                                 "Internal Memcheck Error: Initialization failed"}) {
    EXPECT_EQ(ReadLog("========= " + text + "\n").failure, text);
  }
}

}  // namespace
}  // namespace jdbg::test
