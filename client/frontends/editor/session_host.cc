#include "client/frontends/editor/session_host.h"

#include <variant>

#include "absl/cleanup/cleanup.h"
#include "base/environment.h"
#include "base/status.h"
#include "client/debug/backend/session_plan.h"
#include "client/debug/control/event_queue.h"
#include "client/frontends/editor/job_events.h"
#include "client/ops/launch.h"
#include "client/ops/plan_session.h"
#include "proto/fields.h"

namespace jdbg::editor {
namespace {

// Turns a session's text into output events.
class SessionEvents {
 public:
  explicit SessionEvents(const EventSink& sink)
      : sink_(sink), program_(v1::DebugEvent::Output::PROGRAM, sink) {}

  void operator()(const debug::Event& event, const std::stop_token& ending) {
    using Source = debug::Text::Source;
    const auto* text = std::get_if<debug::Text>(&event);
    if (text == nullptr) {
      const auto& news = std::get<v1::DebugEvent>(event);
      if (news.has_ended()) program_.Flush(ending);
      sink_(news, ending);
    } else if (text->source == Source::kDebugger) {
      sink_(OutputEvent(v1::DebugEvent::Output::DEBUGGER, text->text), ending);
    } else if (text->source == Source::kWarning) {
      sink_(OutputEvent(v1::DebugEvent::Output::DEBUGGER_WARNING, text->text), ending);
    } else {
      program_.Add(text->text, ending);
    }
  }

 private:
  EventSink sink_;
  TextStream program_;
};

}  // namespace

absl::StatusOr<v1::StartResponse> SessionHost::Start(const v1::StartRequest& request,
                                                     const Path& folder,
                                                     const std::stop_token& cancel) {
  std::unique_lock lock(mutex_);
  if (starting_ || (session_ != nullptr && !session_->is_over()))
    return absl::FailedPreconditionError("there is a session already\nEnd that one first.");
  std::stop_source stop = starting_.emplace();
  absl::StatusOr<std::shared_ptr<debug::Session>> session = std::exchange(session_, nullptr);
  lock.unlock();
  const absl::Cleanup finish = [&] {
    if (!lock) lock.lock();
    starting_.reset();
    started_.notify_all();
  };
  session->reset();

  const std::stop_callback on_cancel(cancel, [&] { stop.request_stop(); });
  session = Open(request, {folder, target_, MakeJobWithEvents(sink_, stop)});
  absl::StatusOr<v1::StartResponse> response =
      session.ok() ? (*session)->Start(ToVector(request.commands()), stop.get_token())
                   : session.status();
  lock.lock();
  if (stop.stop_requested()) response = absl::CancelledError("the start was cancelled");
  if (response.ok()) session_ = *session;
  lock.unlock();
  // The board is given back before another Start may begin.
  session = absl::CancelledError();
  return response;
}

absl::StatusOr<std::shared_ptr<debug::Session>> SessionHost::Open(const v1::StartRequest& request,
                                                                  const ops::Caller& caller) const {
  // On a pipe, the program would keep its output until it ends.
  std::optional<ops::Terminal> terminal;
  if (request.has_launch()) {
    terminal.emplace().type = GetEnv("TERM");
    terminal->size.set_rows(24);
    terminal->size.set_columns(80);
    terminal->size.set_no_echo(true);
  }
  ASSIGN_OR_RETURN(debug::SessionPlan plan, ops::PlanSession(caller, request, terminal));
  return debug::Session::Open(std::move(plan), {.sink = SessionEvents(sink_)});
}

absl::StatusOr<std::shared_ptr<debug::Session>> SessionHost::session() {
  const std::lock_guard lock(mutex_);
  if (session_ != nullptr && !session_->is_over()) return session_;
  return absl::FailedPreconditionError(
      "there is no session\nLaunch a program, attach to one, or open a dump.");
}

void SessionHost::End() {
  std::unique_lock lock(mutex_);
  if (starting_) {
    const std::stop_source stop = *starting_;
    lock.unlock();
    stop.request_stop();
    lock.lock();
    started_.wait(lock, [&] { return starting_ != stop; });
  }
  const std::shared_ptr<debug::Session> session = std::exchange(session_, nullptr);
  lock.unlock();
  if (session != nullptr) session->End();
}

}  // namespace jdbg::editor
