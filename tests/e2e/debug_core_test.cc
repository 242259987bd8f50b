// The debug core's typed operations, against each real debugger.

#include <mutex>

#include "absl/strings/str_cat.h"
#include "client/debug/debugger.h"
#include "tests/support/local_agent.h"
#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

using debug::Motion;
using debug::Stop;
using Reason = Stop::Reason;

class CoreFixture : public Workspace {
 protected:
  void Start(const std::string& debugger, debug::Debugger::Options options) {
    options.choice = debug::ChooseDebugger(*agent_, debugger).value();
    options.choice.can_stop_in_kernels = false;
    debugger_ = debug::Debugger::Start(*agent_, options, [this](const debug::Event& event) {
                  const std::lock_guard lock(mutex_);
                  if (const auto* text = std::get_if<debug::ProgramText>(&event))
                    events_ += text->text;
                  if (std::holds_alternative<debug::Resumed>(event)) events_ += "<resumed>";
                  if (std::holds_alternative<Stop>(event)) events_ += "<stopped>";
                }).value();
  }

  Stop Move(Motion motion) {
    EXPECT_OK(debugger_->Resume(motion));
    return debugger_->WaitForStop().value();
  }

  std::string events() {
    const std::lock_guard lock(mutex_);
    return events_;
  }

  std::mutex mutex_;
  std::string events_;
  const std::unique_ptr<AgentClient> agent_ = ConnectLocally(home());
  std::unique_ptr<debug::Debugger> debugger_;
};

class Core : public CoreFixture, public ::testing::WithParamInterface<NamedDebugger> {
 protected:
  void Load(const Words& arguments = {}) {
    Start(GetParam().path, {.launch = {.program = Subject(), .arguments = arguments}});
  }
};

TEST_P(Core, BreaksStepsAndInspects) {
  Load();
  const int number =
      debugger_->InsertBreakpoint(absl::StrCat("subject.cc:", SubjectLine("square"))).value();
  const Stop stop = Move(Motion::kRun);
  EXPECT_EQ(stop.reason, Reason::kBreakpoint);
  EXPECT_EQ(stop.breakpoint, number);
  EXPECT_FALSE(stop.gpu_thread);
  EXPECT_EQ(stop.frame.value().source.value().file, SourcePath("tests/programs/subject.cc"));

  Move(Motion::kContinue);
  EXPECT_EQ(Move(Motion::kStepOver).frame.value().source.value().line,
            SubjectLine("square returns"));
  std::string variables;
  debug::Inspector& inspector = debugger_->inspector();
  const std::vector<debug::Variable> locals =
      inspector.Locals(inspector.LookAround().value().focus).value();
  for (const debug::Variable& variable : locals) {
    absl::StrAppend(&variables, variable.type, " ", variable.name, "=", variable.value, ";");
  }
  EXPECT_EQ(variables, "int value=2;int result=4;");
  EXPECT_EQ(debugger_->Evaluate(R"(result + sizeof("a b"))").value(), "8");
  EXPECT_EQ(debugger_->Evaluate("nothing").status(),
            absl::FailedPreconditionError(R"(No symbol "nothing" in current context.)"));

  const std::vector<debug::Frame> frames = debugger_->Backtrace(10).value();
  ASSERT_EQ(frames.size(), 3);
  EXPECT_EQ(frames[1].source.value().line, SubjectLine("sum"));
  EXPECT_EQ(frames[2].function, "main");
  EXPECT_THAT(Move(Motion::kStepOut).frame.value().function, HasSubstr("SumOfSquares"));
}

TEST_P(Core, ReportsOutputBeforeTheExitCode) {
  Load();
  EXPECT_EQ(debugger_->RunToStart().value().frame.value().function, "main");
  const Stop stop = Move(Motion::kContinue);
  EXPECT_EQ(stop.reason, Reason::kExited);
  EXPECT_EQ(stop.exit_code, 14);
  EXPECT_EQ(events(), "<resumed><stopped><resumed>hello 14\n<stopped>");
}

TEST_P(Core, ReportsACrash) {
  Load({"crash"});
  EXPECT_EQ(Move(Motion::kRun).reason, Reason::kSignal);
  const Stop end = Move(Motion::kContinue);
  EXPECT_EQ(end.reason, Reason::kExited);
  EXPECT_EQ(end.signal, "SIGSEGV");
}

TEST_P(Core, PausesARunningProgram) {
  Load({"wait"});
  ASSERT_OK(debugger_->Resume(Motion::kRun));
  ASSERT_TRUE(Eventually([&] { return events().find("waiting") != std::string::npos; }));
  EXPECT_TRUE(debugger_->is_running());
  debugger_->Interrupt();
  EXPECT_EQ(debugger_->WaitForStop().value().signal, "SIGINT");
  EXPECT_EQ(debugger_->Backtrace(50).value().back().function, "main");
}

TEST_P(Core, CompletesAndLocates) {
  Load();
  EXPECT_THAT(debugger_->Complete("info breakp").value(), ElementsAre("info breakpoints"));
  EXPECT_EQ(debugger_->Locate("subject.cc:9999").value().line, 9999);
  EXPECT_EQ(debugger_->Locate("main").value().line, SubjectLine("start") - 1);
  EXPECT_THAT(Message(debugger_->Locate("nothing").status()), HasSubstr("not defined"));
}

TEST_P(Core, EverythingFailsAfterTheEnd) {
  Load();
  debugger_->End();
  EXPECT_TRUE(absl::IsCancelled(debugger_->Evaluate("1").status()));
  EXPECT_TRUE(absl::IsCancelled(debugger_->Execute({"run"})));
}

INSTANTIATE_TEST_SUITE_P(On, Core, ::testing::ValuesIn(AllDebuggers()));

using CoreOnDump = CoreFixture;

TEST_F(CoreOnDump, MovesFocusBetweenGpuThreads) {
  Start(CudaGdb(),
        {.dump = debug::IdentifyHostDump(folder_ / UnpackDump("one_thread_write.debug"), "the dump")
                     .value()});
  ASSERT_OK(debugger_->FocusOn({.block = {5}, .thread = {77}}).status());
  EXPECT_EQ(debugger_->Evaluate("threadIdx").value(), "{x = 77, y = 0, z = 0}");
  EXPECT_EQ(debugger_->Backtrace(10).value().back().function, "scatter");
  EXPECT_THAT(Message(debugger_->FocusOn({.block = {5000}}).status()),
              HasSubstr("Invalid coordinates"));
}

}  // namespace
}  // namespace jdbg::test
