#ifndef JDBG_TESTS_SUPPORT_SESSION_FIXTURE_H_
#define JDBG_TESTS_SUPPORT_SESSION_FIXTURE_H_

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "client/debug/session/session.h"
#include "tests/support/local_agent.h"
#include "tests/support/workspace.h"

namespace jdbg::test {

// A test that drives a debug session as a front end does.
class SessionFixture : public Workspace {
 protected:
  using Resume = v1::ResumeRequest;

  ~SessionFixture() override { session_.reset(); }

  v1::StartResponse Start(debug::SessionPlan plan) {
    plan.source_roots = {SourcePath("tests/programs"), SourcePath("tests/gpu"),
                         SourcePath("tests/data/faults")};
    session_ =
        debug::Session::Open(std::move(plan), {.sink = std::bind_front(&SessionFixture::Add, this)})
            .value();
    return session_->Start().value();
  }

  void Load(const std::string& debugger, const Words& arguments = {}) {
    debug::SessionPlan plan{.agent = ConnectLocally(home()),
                            .launch = {.program = Subject(), .arguments = arguments}};
    plan.choice = debug::ChooseDebugger(*plan.agent, debugger).value();
    plan.choice.can_stop_in_kernels = false;
    Start(std::move(plan));
  }

  // Takes the next stop, exit or end.
  std::optional<v1::DebugEvent> NextStop(absl::Duration limit = absl::Seconds(30)) {
    std::unique_lock lock(mutex_);
    if (!has_stop_.wait_for(lock, absl::ToChronoMilliseconds(limit),
                            [this] { return !stops_.empty(); }))
      return std::nullopt;
    v1::DebugEvent stop = stops_.front();
    stops_.pop_front();
    return stop;
  }

  absl::Status Go(Resume::Motion motion) {
    Resume request;
    request.set_motion(motion);
    return session_->Resume(request);
  }

  v1::DebugEvent Move(Resume::Motion motion) {
    EXPECT_OK(Go(motion));
    return NextStop().value();
  }

  // The value, or the error's message.
  std::string Evaluate(const std::string& expression, const std::stop_token& cancel = {}) {
    v1::EvaluateRequest request;
    request.set_expression(expression);
    const absl::StatusOr<v1::Variable> variable = session_->Evaluate(request, cancel);
    return variable.ok() ? variable->value() : Message(variable.status());
  }

  // The output, or the error's message.
  std::string Execute(const std::string& command) {
    v1::CommandRequest request;
    request.set_command(command);
    const absl::StatusOr<v1::CommandResponse> response = session_->Execute(request);
    return response.ok() ? response->output() : Message(response.status());
  }

  v1::Stack::Entry Frame(int level = 0) {
    return session_->GetStack({}).value().frames().at(level);
  }

  // All text so far, with a mark for each resume and stop.
  std::string shown() {
    const std::lock_guard lock(mutex_);
    return shown_;
  }

  std::unique_ptr<debug::Session> session_;

 private:
  void Add(const debug::Event& event, const std::stop_token& /*ending*/) {
    const std::lock_guard lock(mutex_);
    const auto* const news = std::get_if<v1::DebugEvent>(&event);
    if (news == nullptr) {
      shown_ += std::get<debug::Text>(event).text;
    } else if (news->has_resumed()) {
      shown_ += "<resumed>";
    } else if (!news->has_breakpoint()) {
      shown_ += "<stopped>";
      stops_.push_back(*news);
      has_stop_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable has_stop_;
  std::deque<v1::DebugEvent> stops_;
  std::string shown_;
};

}  // namespace jdbg::test

#endif  // JDBG_TESTS_SUPPORT_SESSION_FIXTURE_H_
