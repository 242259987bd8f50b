// Seeded orders of requests, of which none may lose a stop or invent one. JDBG_RANDOM_MOVES and
// JDBG_RANDOM_SEED change how many there are, and which.

#include <random>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"
#include "tests/support/session_fixture.h"

namespace jdbg::test {
namespace {

int NumberFromEnvironment(const char* name, int otherwise) {
  return GetEnv(name).empty() ? otherwise : std::stoi(GetEnv(name));
}

class RandomRequests : public SessionFixture, public ::testing::WithParamInterface<NamedDebugger> {
 protected:
  // What the requests of one move allow, or demand.
  struct Course {
    bool is_step = false;
    bool has_paused = false;
    bool had_stopper = false;
    bool always_had_stopper = false;
  };

  bool OneIn(unsigned count) { return random_() % count == 0; }
  void Dawdle() { absl::SleepFor(absl::Microseconds(OneIn(2) ? 0 : random_() % 15'000)); }

  // The log point is always there. So is each lap's line, then.
  void SendBreakpoints() {
    v1::SetBreakpointsRequest request;
    request.set_file(SourcePath("tests/programs/subject.cc"));
    auto& log_point = *request.add_breakpoints();
    log_point.set_line(SubjectLine("square"));
    log_point.set_log_message("lap {laps}");
    if (has_stopper_) request.add_breakpoints()->set_line(SubjectLine("lap start"));
    if (has_idle_breakpoint_) request.add_breakpoints()->set_line(SubjectLine("sum"));
    ASSERT_OK(session_->SetBreakpoints(request).status());
  }

  void ChangeBreakpoints(Course& course) {
    bool& changed = OneIn(2) ? has_stopper_ : has_idle_breakpoint_;
    changed = !changed;
    absl::StrAppend(&story_, " breakpoints(", has_stopper_, ")");
    SendBreakpoints();
    course.had_stopper |= has_stopper_;
    course.always_had_stopper &= has_stopper_;
  }

  void Pause(Course& course) {
    story_ += " pause";
    session_->Pause();
    course.has_paused = true;
  }

  void CancelEvaluation() {
    const bool pauses = OneIn(2);
    story_ += pauses ? " paused-call" : " cancelled-call";
    std::stop_source cancel;
    const std::jthread user(
        [&, delay = absl::Milliseconds(random_() % 30)](const std::stop_token& done) {
          // A pause that comes before the call is no pause of the call.
          for (absl::SleepFor(delay); !done.stop_requested(); absl::SleepFor(absl::Seconds(1)))
            pauses ? session_->Pause() : void(cancel.request_stop());
        });
    EXPECT_THAT(Evaluate("Nap(1000000)", cancel.get_token()), HasSubstr("cancelled"));
  }

  void LookAround() {
    const std::string address = Frame().address();
    Course unused;
    if (OneIn(4)) ChangeBreakpoints(unused);
    // Not from within the nap's system call, which a call of the debugger's would cut short.
    if (OneIn(12) && InLoop()) CancelEvaluation();
    if (OneIn(3) && InLoop()) {
      EXPECT_EQ(Evaluate("Square(7)"), "49");
    }
    if (OneIn(8)) Pause(unused);
    EXPECT_EQ(Evaluate("laps + 0"), std::to_string(lap_));
    EXPECT_EQ(Frame().address(), address);
  }

  bool InLoop() { return absl::StrContains(Frame().function(), "RunLaps"); }

  void Disturb(Course& course) {
    for (unsigned left = random_() % 4; left > 0; --left) {
      Dawdle();
      if (OneIn(4)) {
        Pause(course);
      } else if (OneIn(4)) {
        story_ += " evaluate";
        EXPECT_THAT(Evaluate("6 * 7"), ContainsRegex("^42$|Pause it first|cancelled"));
      } else {
        ChangeBreakpoints(course);
      }
    }
  }

  void MakeMove() {
    const int line = InLoop() ? static_cast<int>(Frame().place().line()) : 0;
    Course course{.is_step = line != 0 && !OneIn(3),
                  .had_stopper = has_stopper_,
                  .always_had_stopper = has_stopper_};
    story_ =
        absl::StrCat("lap ", lap_, ", line ", line, ":", course.is_step ? " step" : " continue");
    ASSERT_OK(Go(course.is_step ? Resume::STEP_OVER : Resume::CONTINUE));
    Disturb(course);
    if (!course.is_step && !course.has_paused && !has_stopper_) {
      Dawdle();
      Pause(course);
    }
    const std::optional<v1::DebugEvent> event = NextStop();
    ASSERT_TRUE(event && event->has_stopped()) << "a stop was lost";
    CheckStop(event->stopped().reason(), course, line);
  }

  void CheckStop(v1::Stopped::Reason reason, const Course& course, int line_before) {
    const int lap_before = std::exchange(lap_, std::stoi(Evaluate("laps")));
    const int line = static_cast<int>(Frame().place().line());
    ++reasons_[reason];
    if (reason == v1::Stopped::STEP) {
      EXPECT_TRUE(course.is_step);
      EXPECT_EQ(line,
                line_before == SubjectLine("lap end") ? SubjectLine("lap test") : line_before + 1);
    } else if (reason == v1::Stopped::BREAKPOINT) {
      EXPECT_TRUE(course.had_stopper);
      EXPECT_EQ(line, SubjectLine("lap start"));
    } else {
      EXPECT_EQ(reason, v1::Stopped::PAUSE);
      EXPECT_TRUE(course.has_paused);
    }
    if (course.is_step || course.always_had_stopper) {
      EXPECT_LE(lap_, lap_before + (line_before == SubjectLine("lap start") ? 1 : 0));
    }
  }

  void ExpectEachLapLoggedOnce() {
    const std::string text = shown();
    re2::StringPiece rest(text);
    int logged = 0;
    for (int lap = 0; RE2::FindAndConsume(&rest, R"(lap (\d+)\n)", &lap);) ASSERT_EQ(lap, ++logged);
    EXPECT_GE(logged, lap_ - 1);
  }

  std::mt19937 random_{static_cast<unsigned>(NumberFromEnvironment("JDBG_RANDOM_SEED", 1))};
  bool has_stopper_ = true;
  bool has_idle_breakpoint_ = false;
  int lap_ = 0;
  std::string story_;
  std::map<v1::Stopped::Reason, int> reasons_;
};

TEST_P(RandomRequests, LoseNoStopAndInventNone) {
  Load(GetParam().path, {"laps"});
  SendBreakpoints();
  ASSERT_EQ(Move(Resume::RUN).stopped().reason(), v1::Stopped::BREAKPOINT);
  for (int left = NumberFromEnvironment("JDBG_RANDOM_MOVES", 120); left > 0; --left) {
    MakeMove();
    if (!HasFailure()) LookAround();
    session_->Flush();
    EXPECT_FALSE(NextStop(absl::ZeroDuration())) << "a stop was invented";
    ASSERT_FALSE(HasFailure()) << story_;
  }
  EXPECT_FALSE(NextStop(absl::Milliseconds(300)));
  EXPECT_EQ(reasons_.size(), 3) << "not each kind of stop has occurred";
  ExpectEachLapLoggedOnce();
}

INSTANTIATE_TEST_SUITE_P(On, RandomRequests, ::testing::ValuesIn(AllDebuggers()));

}  // namespace
}  // namespace jdbg::test
