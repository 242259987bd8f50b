// A debug session's operations, against each real debugger.

#include <thread>

#include "absl/strings/str_cat.h"
#include "tests/support/session_fixture.h"

namespace jdbg::test {
namespace {

class DebugSession : public SessionFixture, public ::testing::WithParamInterface<NamedDebugger> {
 protected:
  void Load(const Words& arguments = {}) { SessionFixture::Load(GetParam().path, arguments); }

  void StopAt(const std::string& mark) {
    Execute(absl::StrCat("tbreak subject.cc:", SubjectLine(mark)));
    ASSERT_EQ(Move(Resume::RUN).stopped().reason(), v1::Stopped::BREAKPOINT);
  }

  void AwaitText(const std::string& text) {
    ASSERT_TRUE(Eventually([&] { return shown().find(text) != std::string::npos; })) << shown();
  }
};

TEST_P(DebugSession, BreaksStepsAndInspects) {
  Load();
  v1::SetBreakpointsRequest wanted;
  wanted.set_file(SourcePath("tests/programs/subject.cc"));
  wanted.add_breakpoints()->set_line(SubjectLine("square"));
  const uint32_t id = session_->SetBreakpoints(wanted).value().breakpoints(0).id();
  const v1::Stopped stop = Move(Resume::RUN).stopped();
  EXPECT_EQ(stop.reason(), v1::Stopped::BREAKPOINT);
  EXPECT_EQ(stop.breakpoint_id(), id);
  EXPECT_EQ(stop.thread().cpu(), 1);
  EXPECT_EQ(Frame().place().file(), wanted.file());

  Move(Resume::CONTINUE);
  EXPECT_EQ(Move(Resume::STEP_OVER).stopped().reason(), v1::Stopped::STEP);
  EXPECT_EQ(Frame().place().line(), SubjectLine("square returns"));
  std::string variables;
  const v1::VariableList locals = session_->ListVariables({}).value();
  for (const v1::Variable& variable : locals.variables())
    absl::StrAppend(&variables, variable.type(), " ", variable.name(), "=", variable.value(), ";");
  EXPECT_EQ(variables, "int value=2;int result=4;");
  EXPECT_EQ(Evaluate(R"(result + sizeof("a b"))"), "8");
  EXPECT_EQ(Evaluate("nothing"), R"(No symbol "nothing" in current context.)");
  EXPECT_EQ(Frame(1).place().line(), SubjectLine("sum"));
  EXPECT_EQ(Frame(2).function(), "main");
  Move(Resume::STEP_OUT);
  EXPECT_THAT(Frame().function(), HasSubstr("SumOfSquares"));
}

TEST_P(DebugSession, ReportsOutputBeforeTheExitCode) {
  Load();
  EXPECT_EQ(Move(Resume::RUN).exited().code(), 14);
  EXPECT_THAT(shown(), ContainsRegex("<resumed>.*hello 14\n.*<stopped>$"));
}

TEST_P(DebugSession, ReportsACrash) {
  Load({"crash"});
  EXPECT_EQ(Move(Resume::RUN).stopped().description(), "SIGSEGV");
  EXPECT_EQ(Move(Resume::CONTINUE).exited().code(), 128 + SIGSEGV);
}

TEST_P(DebugSession, PausesARunningProgram) {
  Load({"wait"});
  ASSERT_OK(Go(Resume::RUN));
  AwaitText("waiting");
  EXPECT_THAT(Evaluate("1"), HasSubstr("Pause it first"));
  session_->Pause();
  EXPECT_EQ(NextStop().value().stopped().reason(), v1::Stopped::PAUSE);
  EXPECT_EQ(session_->GetStack({}).value().frames().rbegin()->function(), "main");
}

TEST_P(DebugSession, ALongStepOutlivesANewBreakpointAndALogPoint) {
  Load({"laps"});
  StopAt("lap nap");
  Evaluate("laps = 16");
  ASSERT_OK(Go(Resume::STEP_OVER));
  Execute(R"(logpoint Square "squares {value}")");
  EXPECT_EQ(NextStop().value().stopped().reason(), v1::Stopped::STEP);
  EXPECT_EQ(Frame().place().line(), SubjectLine("lap end"));
  EXPECT_EQ(Move(Resume::STEP_OVER).stopped().reason(), v1::Stopped::STEP);
  EXPECT_EQ(Frame().place().line(), SubjectLine("lap test"));
  EXPECT_THAT(shown(), ContainsRegex("<resumed>squares 16\n<stopped>$"));
}

TEST_P(DebugSession, APauseOrACancelEndsACallAndLeavesTheProgramWhereItWas) {
  Load({"laps"});
  StopAt("lap end");
  for (const bool pauses : {true, false}) {
    std::stop_source cancel;
    const std::jthread user([&] {
      absl::SleepFor(absl::Milliseconds(300));
      pauses ? session_->Pause() : void(cancel.request_stop());
    });
    EXPECT_THAT(Evaluate("Nap(1000000)", cancel.get_token()), HasSubstr("cancelled"));
    EXPECT_EQ(Frame().place().line(), SubjectLine("lap end"));
  }
  EXPECT_EQ(Move(Resume::STEP_OVER).stopped().reason(), v1::Stopped::STEP);
  EXPECT_EQ(Frame().place().line(), SubjectLine("lap test"));
}

TEST_P(DebugSession, CompletesItsOwnCommandsAndTheDebuggers) {
  Load();
  v1::CommandRequest typed;
  typed.set_command("info breakp");
  EXPECT_THAT(session_->Complete(typed).value().lines(), ElementsAre("info breakpoints"));
  typed.set_command("logp");
  EXPECT_THAT(session_->Complete(typed).value().lines(), ElementsAre("logpoint"));
}

TEST_P(DebugSession, EverythingFailsAfterTheEnd) {
  Load();
  session_->End();
  EXPECT_TRUE(NextStop().value().has_ended());
  EXPECT_TRUE(absl::IsCancelled(session_->Evaluate({}).status()));
  EXPECT_TRUE(absl::IsCancelled(Go(Resume::RUN)));
}

INSTANTIATE_TEST_SUITE_P(On, DebugSession, ::testing::ValuesIn(AllDebuggers()));

}  // namespace
}  // namespace jdbg::test
