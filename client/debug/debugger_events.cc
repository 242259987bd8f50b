// What a Debugger makes of the output of its sessions.

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "client/debug/debugger.h"
#include "client/debug/decode.h"
#include "client/debug/known_failures.h"

namespace jdbg::debug {
namespace {

constexpr size_t kErrorsKept = 1000;

void KeepEnd(absl::string_view more, std::string& kept) {
  absl::StrAppend(&kept, more);
  kept.erase(0, kept.size() - std::min(kept.size(), kErrorsKept));
}

}  // namespace

void Debugger::NoteKnownFailure(absl::string_view output) {
  if (const absl::Status failure = FindKnownFailure(output); !failure.ok()) {
    const std::lock_guard lock(mutex_);
    known_failure_.Update(failure);
  }
}

void Debugger::OnOutput(v1::Stream stream, absl::string_view data) {
  NoteKnownFailure(data);
  if (stream == v1::STREAM_DEBUGGER_OUTPUT) return channel_.Feed(data);
  if (stream != v1::STREAM_DEBUGGER_ERRORS) {
    return Emit(ProgramText{std::string(data), stream == v1::STREAM_PROGRAM_ERRORS});
  }
  std::unique_lock lock(mutex_);
  if (held_) KeepEnd(data, last_errors_);
  lock.unlock();
  // A debugger that is being ended may complain of it.
  if (!end_requested_) Emit(DebuggerText{std::string(data), /*is_warning=*/true});
}

// The server tells of its own doings, and even of failures that it gets over.
void Debugger::OnServerOutput(v1::Stream stream, absl::string_view data) {
  if (stream != v1::STREAM_DEBUGGER_ERRORS) return OnOutput(stream, data);
  NoteKnownFailure(data);
  const std::lock_guard lock(mutex_);
  KeepEnd(data, last_errors_);
}

void Debugger::OnRecord(const mi::Record& record) {
  using Kind = mi::Record::Kind;
  if (breakpoints_.OnRecord(record)) text_.Add(record, channel_.is_typing());
  if (record.Is(Kind::kResult, "running") || record.Is(Kind::kExec, "running")) {
    is_at_start_ = false;
    if (!is_running()) Emit(Resumed{});
    SetRunning(true, std::nullopt);
  } else if (record.Is(Kind::kExec, "stopped")) {
    const Stop stop = DecodeStop(record.results);
    Emit(stop);
    SetRunning(false, stop);
  } else if (record.Is(Kind::kNotify, "breakpoint-modified")) {
    listener_(BreakpointsChanged{});
  } else if (record.Is(Kind::kNotify, "library-loaded")) {
    builds_.Add(options_.launch.folder / record.results["target-name"].text);
  } else if (record.Is(Kind::kNotify, "thread-group-started")) {
    pid_ = record.results["pid"].AsInt().value_or(0);
  } else if (record.Is(Kind::kNotify, "thread-group-exited")) {
    pid_ = 0;
    // `kill` and `detach` end a program that runs in the background, and report no stop.
    if (channel_.is_typing()) SetRunning(false, std::nullopt);
  }
}

void Debugger::SetRunning(bool running, const std::optional<Stop>& stop) {
  const std::lock_guard lock(mutex_);
  running_ = running;
  last_stop_ = stop;
  is_stop_explained_ = is_stop_reviewed_ = false;
  changed_.notify_all();
}

bool Debugger::AwaitStop(absl::Duration timeout) {
  std::unique_lock lock(mutex_);
  const auto has_stopped = [this] { return !running_; };
  if (timeout != absl::InfiniteDuration()) {
    return changed_.wait_for(lock, absl::ToChronoMilliseconds(timeout), has_stopped);
  }
  changed_.wait(lock, has_stopped);
  return true;
}

void Debugger::Emit(Event event) {
  std::unique_lock lock(mutex_);
  if (held_ && !std::holds_alternative<ProgramText>(event))
    return held_->push_back(std::move(event));
  std::string advice;
  if (auto* text = std::get_if<DebuggerText>(&event)) {
    if (!root_prefix_.empty()) absl::StrReplaceAll({{root_prefix_, ""}}, &text->text);
    advice = AdviceOn(text->text);
    if (!advice.empty() && std::exchange(last_advice_, advice) == advice) advice.clear();
  }
  lock.unlock();
  listener_(event);
  if (!advice.empty()) listener_(DebuggerText{advice + "\n", /*is_warning=*/true});
}

void Debugger::HoldEvents() {
  const std::lock_guard lock(mutex_);
  held_.emplace();
}

std::vector<Event> Debugger::ReleaseEvents() {
  const std::lock_guard lock(mutex_);
  return std::exchange(held_, std::nullopt).value_or(std::vector<Event>());
}

void Debugger::OnServerEnd(const RemoteSession::Outcome& outcome) {
  if (end_requested_) return;
  std::unique_lock lock(mutex_);
  server_failure_ = outcome.status();
  if (outcome.ok()) {
    server_failure_ = absl::AbortedError(absl::StrCat(
        "cuda-gdbserver ", outcome->Describe(), ", and the program was ended with it: ",
        Printable(SplitLines(absl::StrCat("\n", absl::StripAsciiWhitespace(last_errors_))).back()),
        "\nStart again; if that repeats, try --debugger-on board."));
  }
  lock.unlock();
  session_->End();
}

void Debugger::OnEnd(const RemoteSession::Outcome& outcome) {
  text_.Flush();
  std::unique_lock lock(mutex_);
  absl::Status status = server_failure_;
  status.Update(outcome.status());
  if (status.ok() && !outcome->ok() && !end_requested_) {
    absl::string_view refusal = absl::StripAsciiWhitespace(last_errors_);
    status = absl::AbortedError(
        absl::ConsumePrefix(&refusal, "jdbg-agent: ")
            ? Printable(refusal)
            : absl::StrCat(Path(choice_.debugger.path()).filename().string(), " ",
                           outcome->Describe(),
                           is_attached() ? "" : ", and the program was ended with it",
                           "\nStart again; if that repeats, try another debugger with --debugger "
                           "PATH."));
  }
  lock.unlock();
  listener_(Ended{status});
  const absl::Status gone = status.ok() ? absl::CancelledError("the debugger has quit") : status;
  channel_.Close(gone);
  lock.lock();
  gone_ = gone;
  running_ = false;
  changed_.notify_all();
}

}  // namespace jdbg::debug
