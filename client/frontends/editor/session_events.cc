// What a Session makes of the debug core's events.

#include <re2/re2.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "client/frontends/editor/session.h"
#include "client/lib/faults/explanation_view.h"

namespace jdbg::editor {
namespace {

using Output = v1::DebugEvent::Output;

// Past this, what a command prints goes on as events.
constexpr size_t kMaxPrinted = size_t{1} << 20;

int ExitCodeOf(const debug::Stop& stop) {
  for (int signal = 1; signal < SIGRTMIN; ++signal) {
    const char* name = sigabbrev_np(signal);
    if (name != nullptr && stop.signal == absl::StrCat("SIG", name)) {
      return ExitStatus{.signal = signal}.ShellCode();
    }
  }
  return stop.signal.empty() ? stop.exit_code : ExitStatus{.signal = SIGRTMIN}.ShellCode();
}

v1::Stopped::Reason ReasonOf(const debug::Stop& stop) {
  if (stop.signal == "CUDA API ERROR") return v1::Stopped::API_ERROR;
  switch (stop.reason) {
    case debug::Stop::Reason::kBreakpoint:
      return v1::Stopped::BREAKPOINT;
    case debug::Stop::Reason::kStep:
      return v1::Stopped::STEP;
    case debug::Stop::Reason::kSignal:
      return stop.signal == "SIGINT" ? v1::Stopped::PAUSE : v1::Stopped::SIGNAL;
    default:
      return v1::Stopped::OTHER;
  }
}

}  // namespace

void Session::OnEvent(const debug::Event& event) {
  if (const auto* output = std::get_if<debug::ProgramText>(&event)) {
    program_text_.Add(output->text);
  } else if (const auto* text = std::get_if<debug::DebuggerText>(&event)) {
    OnText(*text);
  } else if (!std::holds_alternative<debug::SourceLine>(event)) {
    if (std::holds_alternative<debug::Resumed>(event)) ++resumes_;
    Post(event);
  }
}

void Session::OnText(const debug::DebuggerText& text) {
  // An editor shows these itself. A kernel's line would be wrong in them until it is loaded.
  static const LazyRE2 kNewsOfBreakpoints = {
      R"((?:(?:(?:.* hit )?Breakpoint [\d.]+(?:,| at | \(.*\) pending\.).*|)"
      R"(Note: breakpoints? .* also set at pc .*|No source file named .*)?\n)+)",
      RE2::Latin1};
  std::unique_lock lock(mutex_);
  if (printed_ && !text.is_warning && printed_->size() < kMaxPrinted) {
    *printed_ += text.text;
    return;
  }
  const bool is_asked_for = printed_.has_value();
  lock.unlock();
  if (!is_asked_for && RE2::FullMatch(text.text, *kNewsOfBreakpoints)) return;
  sink_(OutputEvent(text.is_warning ? Output::DEBUGGER_WARNING : Output::DEBUGGER, text.text));
}

void Session::Warn(const absl::Status& status) {
  if (status.ok() || absl::IsCancelled(status)) return;
  sink_(OutputEvent(Output::DEBUGGER_WARNING, absl::StrCat(status.message(), "\n")));
}

void Session::Post(std::optional<debug::Event> event) {
  const std::lock_guard lock(mutex_);
  // A breakpoint whose condition is false may be passed a million times.
  const auto is_news = [](const std::optional<debug::Event>& one) {
    return one && std::holds_alternative<debug::BreakpointsChanged>(*one);
  };
  if (is_news(event) && !events_.empty() && is_news(events_.back())) return;
  events_.push_back(std::move(event));
  posted_.notify_one();
}

void Session::PassEventsOn() {
  // As far as the editor knows. It never hears of the stop at a log point.
  bool runs = false;
  while (!is_over_) {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, [this] { return !events_.empty(); });
    const std::optional<debug::Event> event = std::move(events_.front());
    events_.pop_front();
    lock.unlock();

    std::vector<v1::DebugEvent> news;
    if (!event) {
      const Turn turn(turn_);
      if (!IsOvertaken())
        *news.emplace_back().mutable_stopped() = StoppedAtFocus(v1::Stopped::FOCUS);
    } else if (const auto* stop = std::get_if<debug::Stop>(&*event)) {
      news = Digest(*stop);
      runs &= news.empty();
    } else if (const auto* ended = std::get_if<debug::Ended>(&*event)) {
      program_text_.Flush();
      news.emplace_back().mutable_ended()->set_error(ValidUtf8(ended->status.message()));
      is_over_ = true;
    } else if (std::holds_alternative<debug::Resumed>(*event)) {
      if (!std::exchange(runs, true)) news.emplace_back().mutable_resumed();
    } else {
      const Turn turn(turn_);
      for (v1::Breakpoint& changed : breakpoints_->TakeChanges()) {
        *news.emplace_back().mutable_breakpoint() = std::move(changed);
      }
    }
    // Out of turn, since the sink may wait for an operation to be answered.
    for (v1::DebugEvent& one : news) sink_(std::move(one));
  }
}

// Whether the program has gone on, or the debugger has gone, since the event that is in hand.
bool Session::IsOvertaken() {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(events_, [](const std::optional<debug::Event>& event) {
    return event && (std::holds_alternative<debug::Resumed>(*event) ||
                     std::holds_alternative<debug::Ended>(*event));
  });
}

std::vector<v1::DebugEvent> Session::Digest(const debug::Stop& stop) {
  // This also has the core say why a breakpoint never stopped.
  if (!IsOvertaken()) debugger_->WaitForStop().IgnoreError();
  Warn(debugger_->TakeKnownFailure());
  const Turn turn(turn_);
  v1::DebugEvent event;
  if (stop.reason == debug::Stop::Reason::kExited) {
    survey_ = {};
    debugger_->inspector().Forget();
    event.mutable_exited()->set_code(ExitCodeOf(stop));
    return {event};
  }
  const BreakpointTable::Hits hits = breakpoints_->TakeHits(stop.breakpoint);
  if (IsOvertaken()) return {};
  for (const std::string& message : hits.log_messages) Log(message);
  if (!hits.log_messages.empty() && hits.stopper == 0 && GoOnAfterLog()) return {};
  *event.mutable_stopped() = Describe(stop, hits.stopper);
  return {event};
}

void Session::Log(const std::string& message) {
  static const LazyRE2 kPiece = {R"(([^{]*)\{([^}]*)\})", RE2::Latin1};
  std::string line;
  re2::StringPiece rest(message);
  for (std::string before, expression; RE2::Consume(&rest, *kPiece, &before, &expression);) {
    const absl::StatusOr<std::string> value = debugger_->Evaluate(expression);
    absl::StrAppend(&line, before,
                    value.value_or(absl::StrCat("<", value.status().message(), ">")));
  }
  sink_(OutputEvent(Output::DEBUGGER, absl::StrCat(line, rest.as_string(), "\n")));
}

bool Session::GoOnAfterLog() {
  // The debugger has forgotten the step, and to continue would run past its end.
  if (is_stepping_ || wants_pause_ || !debugger_->Resume(debug::Motion::kContinue).ok()) {
    return false;
  }
  if (wants_pause_) debugger_->Interrupt();
  return true;
}

v1::Stopped Session::Describe(const debug::Stop& stop, int breakpoint) {
  const auto explained =
      debugger_->ExplainNewFault(faults::SourceFinder(SourceMap(places_.roots())));
  Warn(explained.status());
  const std::optional<v1::Explanation> explanation = explained.value_or(std::nullopt);
  if (explanation) Warn(debugger_->FocusOn(explanation->fault()));
  const absl::StatusOr<debug::Survey> survey =
      debugger_->inspector().LookAround(explanation ? std::nullopt : stop.gpu_thread);
  Warn(survey.status());
  survey_ = survey.value_or(debug::Survey());

  v1::Stopped::Reason reason = ReasonOf(stop);
  if (stop.breakpoint != 0 && breakpoint == 0) {
    reason = is_stepping_ ? v1::Stopped::STEP : v1::Stopped::PAUSE;
  } else if (breakpoint != 0 && breakpoint == entry_breakpoint_) {
    reason = v1::Stopped::ENTRY;
    Warn(debugger_->Capture(absl::StrCat("delete ", breakpoint)).status());
  }
  v1::Stopped stopped = StoppedAtFocus(reason, explanation);
  if (reason == v1::Stopped::BREAKPOINT) stopped.set_breakpoint_id(breakpoint);
  if (stopped.description().empty() && reason != v1::Stopped::PAUSE) {
    stopped.set_description(ValidUtf8(stop.signal));
  }
  return stopped;
}

v1::Stopped Session::StoppedAtFocus(v1::Stopped::Reason reason,
                                    const std::optional<v1::Explanation>& explanation) const {
  v1::Stopped stopped;
  stopped.set_reason(reason);
  *stopped.mutable_thread() = Encode(survey_.focus.thread);
  if (!explanation) return stopped;
  *stopped.mutable_explanation() = *explanation;
  stopped.set_explanation_text(ValidUtf8(faults::FormatExplanation(*explanation, Painter(false))));
  if (const v1::Fault& fault = explanation->fault(); explanation->has_fault()) {
    stopped.set_reason(v1::Stopped::GPU_FAULT);
    stopped.set_description(faults::FormatTitle(fault));
  }
  return stopped;
}

}  // namespace jdbg::editor
