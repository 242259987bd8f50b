// A breakpoint that will not stop, or did not, says why.

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "tests/support/recorded_faults.h"

namespace jdbg::test {
namespace {

constexpr const char* kAppWithUnusedCode = R"(int Unused() { return 1; }
int main(int argc, char** argv) {
  int spare = argc * 2;

  return argc - 1;
}
)";

constexpr const char* kScalingKernel = R"(__global__ void Scale(float* data) {
  float value = data[threadIdx.x];
  data[threadIdx.x] = 2 * value;
}
int main() {
  Scale<<<1, 32>>>(nullptr);
}
)";

class Explained : public RecordedFaults {
 protected:
  std::string Warnings(const std::string& build, const Words& commands) const {
    EXPECT_THAT(Shell("PATH=$PATH:/usr/local/cuda/bin; " + build), ExitsWith(0));
    const Result result = Batch({"./app"}, commands);
    EXPECT_THAT(result, ExitsWith(0));
    return result.err;
  }
};

TEST_F(Explained, CpuBreakpointsThatNeverStop) {
  Write("work/src/app.c", kAppWithUnusedCode);
  EXPECT_THAT(
      Warnings("gcc src/app.c -o app", {"break app.c:3", "run"}),
      HasSubstr("Breakpoint 1 (app.c:3) never stopped: the program has no debug information"));
  const std::string warnings = Warnings(
      "gcc -g src/app.c -o app", {"break Unused", "break main if argc == 9", "break Typo",
                                  "break /elsewhere/app.c:3", "break app.c:4", "run", "continue"});
  for (const char* expected :
       {"1 .Unused. never stopped: the program did not get there.\n",
        "2 .main. never stopped: [^\n]* with its condition true",
        "3 .Typo. never stopped: [^\n]* has that function",
        "4 ./elsewhere/app.c:3.: the build has no file of that path, but has [^ ]*src/app.c. For "
        "that, give app.c:3",
        "5 .app.c:4.: line 4 has no code of its own, or was optimised away. It stops at line 5"}) {
    EXPECT_THAT(warnings, ContainsRegex(expected));
  }
  EXPECT_THAT(warnings, Not(ContainsRegex("has changed|app.c:4. never")));
  EXPECT_THAT(Warnings("gcc -g -O1 src/app.c -o app && touch -d '1 hour ago' app", {"break main"}),
              HasSubstr("app.c has changed since the program was built"));
  EXPECT_THAT(Batch({"./app"}, {"break main if typo", "info breakpoints"}),
              ExitsWith(1, HasSubstr("No breakpoints")));
}

TEST_F(Explained, ALargeLibrarysSymbolsAreReadWhenTheyAreNeeded) {
  Write("work/deep.c",
        "void Inner(void (*f)(void)) { f(); }\nvoid Outer(void (*f)(void)) { Inner(f); }");
  Write("work/other.c", "int setting = 5;\nvoid Other(void) {}");
  Write("work/late.c", "__attribute__((constructor)) void Late(void) {}");
  Write("work/app.c", R"(#include <dlfcn.h>
#include <signal.h>
void Outer(void (*)(void)), Other(void);
void Pause(void) { raise(SIGINT); }
int main(void) { Other(); Outer(Pause); dlopen("libnpp_late.so", RTLD_NOW); })");
  ASSERT_THAT(Shell("gcc -g -O2 -fno-inline -fno-optimize-sibling-calls -shared deep.c -o "
                    "libtorch_deep.so && "
                    "gcc -g -fPIC -shared other.c -o libcudnn_other.so && gcc -g -shared late.c -o "
                    "libnpp_late.so && "
                    "gcc -g app.c -o app -L. -ltorch_deep -lcudnn_other -Wl,-rpath,$PWD"),
              ExitsWith(0));
  EXPECT_THAT(Batch({"./app"},
                    {"run", "bt", "info sharedlibrary", "print setting", "break Late", "continue"}),
              Prints(ContainsRegex("in Inner .*in Outer .*in main .* No "
                                   "+[^\n]*libcudnn_other.*[$]1 = 5\n.*Breakpoint 1, Late")));
  EXPECT_THAT(Batch({"./app"}, {"break Late", "run", "continue"}),
              Prints(HasSubstr("Breakpoint 1, Late")));
}

TEST_F(Explained, KernelBreakpointsBeforeTheLaunch) {
  Write("work/app.cu", kScalingKernel);
  const std::string nvcc = "${CUDACXX:-nvcc} -g -arch=sm_87 app.cu -o app";
  EXPECT_THAT(Warnings(nvcc, {"break app.cu:2"}),
              HasSubstr("the GPU's code has no lines of app.cu. Build it with -G"));
  EXPECT_THAT(Warnings(nvcc + " -G", {"break app.cu:2", "run"}),
              AllOf(Not(HasSubstr("has no lines")),
                    HasSubstr("never stopped: it is in a kernel, and only CPU code")));
  const Result result =
      Batch({"./app"}, {"break app.cu:3 if value > 1", "break Scale block 5 thread 77",
                        "break app.cu:3", "condition 3 value < 0", "info breakpoints"});
  EXPECT_THAT(result, Prints(ContainsRegex("only if value > 1.*only if blockIdx.x == 5 && .* "
                                           "threadIdx.x == 77 && .*only if value < 0")));
  EXPECT_THAT(result.err, Not(HasSubstr("No symbol")));
  EXPECT_THAT(result.out, HasSubstr("Breakpoint 3 at a kernel: file app.cu, line 3."));
  EXPECT_THAT(Batch({"./app"}, {"set cuda memcheck on"}).err, HasSubstr("under compute-sanitizer"));
  EXPECT_THAT(Batch({"./app"}, {"catch launch", "catch api-error", "show cuda break_on_launch",
                                "show cuda api_failures"}),
              Prints(ContainsRegex("'application'.*'stop'")));
}

class WhileRunning : public RecordedFaults, public ::testing::WithParamInterface<std::string> {
 protected:
  Command Debug(const char* mode) const {
    return JdbgCommand({"debug", Subject(), "--debugger-on", GetParam(), "--ex",
                        absl::StrCat("run ", mode, " &")});
  }
};

TEST_P(WhileRunning, ABreakpointCanBeAdded) {
  Terminal client(Debug("wait"));
  client.Expect("waiting");
  client.Type("break Tick\r");
  client.Expect("Breakpoint 1, .*Tick");
  client.Type("quit\r");
  EXPECT_EQ(client.Wait().code, 0);
  EXPECT_THAT(client.raw_output(), Not(HasSubstr("SIGINT")));
}

TEST_P(WhileRunning, QuittingLetsTheProgramCleanUp) {
  Terminal client(Debug("tidy"));
  client.Expect("waiting");
  client.Type("quit\r");
  client.Expect("cleaned up");
  EXPECT_EQ(client.Wait().code, 0);
}

TEST_P(WhileRunning, SlowAProgramThatDoesNotPauseGetsAnErrorAndNoHang) {
  Terminal client(JdbgCommand({"debug", Subject(), "--debugger-on", GetParam(), "--ex",
                               "handle SIGINT nostop", "--ex", "run wait &"}));
  client.Expect("waiting");
  client.Type("break Tick\r");
  absl::SleepFor(absl::Seconds(25));
  client.Expect("did not pause for that");
  client.Type("quit\r");
  EXPECT_EQ(client.Wait().code, 0);
}

INSTANTIATE_TEST_SUITE_P(On, WhileRunning, ::testing::Values("board", "host"));

}  // namespace
}  // namespace jdbg::test
