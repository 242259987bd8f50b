#include "agent/sessions/run_timer.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

using std::chrono::seconds;

constexpr agent::RunTimer::Clock::time_point kStart;

v1::StartSession::Timeout TimeoutOf(double limit) {
  v1::StartSession::Timeout timeout;
  timeout.set_seconds(limit);
  return timeout;
}

TEST(RunTimer, DoesNotCountTheWaitForAReader) {
  agent::RunTimer timer(TimeoutOf(10), kStart);
  timer.SetWaitingForReader(true, kStart + seconds(4));
  EXPECT_EQ(timer.Left(kStart + seconds(500)), std::nullopt);
  timer.SetWaitingForReader(false, kStart + seconds(1004));
  EXPECT_EQ(timer.Left(kStart + seconds(1005)), seconds(5));
  EXPECT_EQ(timer.Left(kStart + seconds(2000)), seconds(0));
}

TEST(RunTimer, StartsAnewOnceAtALineThatMatches) {
  v1::StartSession::Timeout timeout = TimeoutOf(100);
  timeout.add_patterns("^ready$");
  timeout.set_seconds_after_match(2);
  agent::RunTimer timer(timeout, kStart);
  timer.OnOutput("not ready\nrea", kStart + seconds(1));
  EXPECT_EQ(timer.Left(kStart + seconds(1)), seconds(99));
  timer.OnOutput("dy\n", kStart + seconds(50));
  timer.OnOutput("ready\n", kStart + seconds(51));
  EXPECT_EQ(timer.Left(kStart + seconds(51)), seconds(1));
}

TEST(RunTimer, HasNoEndWithoutATimeout) {
  EXPECT_EQ(agent::RunTimer(TimeoutOf(0)).Left(), std::nullopt);
}

}  // namespace

}  // namespace jdbg::test
