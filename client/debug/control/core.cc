#include "client/debug/control/core.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/log.h"
#include "base/status.h"
#include "client/debug/backend/live_backend.h"
#include "client/debug/backend/replay_backend.h"
#include "client/debug/backend/setup.h"
#include "client/lib/symbols/symbol_store.h"
#include "proto/rewrite.h"

namespace jdbg::debug {
namespace {

constexpr size_t kMaxLoggedFileBytes = size_t{16} << 20;

}  // namespace

absl::StatusOr<std::unique_ptr<Core>> Core::Open(const SessionPlan& plan, MessageLoop& loop,
                                                 EventQueue& events, Output::Options options) {
  // The loop handles no message before this is set.
  const auto self = std::make_shared<Core*>();
  Backend::Listener listener{
      .post = std::bind_front(&MessageLoop::Post, &loop),
      .on_output =
          [self](v1::Stream stream, const std::string& data, std::function<void()> acknowledge) {
            (*self)->OnOutput(stream, data, std::move(acknowledge));
          },
      .on_warning = [self](const std::string& text) { (*self)->output_.Warn(text + "\n"); },
      .on_end = [self](const absl::Status& status) { (*self)->OnEnd(status); }};
  ASSIGN_OR_RETURN(std::unique_ptr<Backend> backend,
                   plan.replay.empty() ? StartLiveBackend(plan, std::move(listener))
                                       : StartReplayBackend(plan.replay, std::move(listener)));
  Log(kLogSession, backend->subject().Serialize());
  std::unique_ptr<Core> core(new Core(plan, loop, events, std::move(options), std::move(backend)));
  *self = core.get();
  return core;
}

Core::Core(const SessionPlan& plan, MessageLoop& loop, EventQueue& events, Output::Options options,
           std::unique_ptr<Backend> backend)
    : loop_(loop),
      events_(events),
      backend_(std::move(backend)),
      output_(events, std::move(options)),
      text_(std::bind_front(&Output::Add, &output_)),
      channel_(*this, std::bind_front(&Core::OnRecord, this),
               plan.kept ? absl::ToUnixMillis(absl::Now()) : 1),
      sources_(plan.source_roots),
      builds_(*backend_,
              plan.jdbg_home.empty() ? std::nullopt : std::optional(SymbolStore(plan.jdbg_home))),
      breakpoints_(store_, channel_, run_, output_, plan.source_roots),
      advisor_(store_, channel_, builds_, sources_, output_, subject().can_stop_in_kernels) {
  breakpoints_.SetRelocator(std::bind_front(&CompiledBreakpoints::Relocate, &compiled_));
  output_.HideRootFolder(backend_->root_folder());
  const Subject::Kind kind = subject().kind;
  if (kind == Subject::Kind::kAttach || kind == Subject::Kind::kChild) output_.Hold();
  // The program has the keyboard while the debugger is waiting for it.
  if (kind == Subject::Kind::kResume || kind == Subject::Kind::kChild) {
    run_.Adopt(RunControl::State::kRunning);
    is_shown_running_ = true;
  }
}

void Core::PrepareToResume(bool is_step) {
  libraries_.BeforeResume();
  if (is_step) return;
  far_thread_.Begin();
  slow_conditions_.Begin();
}

void Core::ShowRunning(bool is_running) {
  if (is_shown_running_.exchange(is_running) || !is_running) return;
  v1::DebugEvent event;
  event.mutable_resumed();
  Send(std::move(event));
}

void Core::Send(v1::DebugEvent event) {
  if (!sends_events_) return;
  RepairUtf8(event);
  events_.Add(std::move(event));
}

void Core::AcknowledgeOutput() {
  for (const std::function<void()>& acknowledge : std::exchange(unacknowledged_, {})) acknowledge();
}

FileReader Core::file_reader() {
  return [this](const std::string& path,
                const std::function<absl::Status(absl::string_view)>& consume) {
    std::string logged;
    RETURN_IF_ERROR(backend_->ReadFile(path, [&](absl::string_view part) {
      RETURN_IF_ERROR(CheckMaySend());
      if (IsLogging() && logged.size() <= kMaxLoggedFileBytes)
        logged.append(part.data(), part.size());
      return consume(part);
    }));
    // The latest request has written the file.
    if (logged.size() <= kMaxLoggedFileBytes)
      AttachToLog(absl::StrCat(path, " ", channel_.next_token() - 1), logged);
    return absl::OkStatus();
  };
}

absl::Status Core::RequireCuda() const {
  if (subject().is_cuda) return absl::OkStatus();
  return absl::FailedPreconditionError("That needs cuda-gdb, and this is plain gdb.");
}

void Core::Write(absl::string_view lines) {
  AcknowledgeOutput();
  backend_->Write(lines);
}

void Core::Interrupt() { run_.InterruptDebugger(); }

void Core::OnOutput(v1::Stream stream, const std::string& data, std::function<void()> acknowledge) {
  if (stream == v1::STREAM_PROGRAM_OUTPUT || stream == v1::STREAM_PROGRAM_ERRORS) {
    const bool is_errors = stream == v1::STREAM_PROGRAM_ERRORS;
    return events_.Add(
        Text{is_errors ? Text::Source::kProgramErrors : Text::Source::kProgram, data},
        std::move(acknowledge));
  }
  if (stream == v1::STREAM_DEBUGGER_OUTPUT) {
    channel_.Feed(data);
  } else {
    output_.Add(DebuggerText{data, /*is_warning=*/true});
  }
  unacknowledged_.push_back(std::move(acknowledge));
  // A flood of the debugger's own text, as from a dprintf, waits for the reader. An answer does
  // not.
  if (!events_.is_full() || run_.state() != RunControl::State::kRunning || channel_.awaits_answer())
    AcknowledgeOutput();
}

void Core::OnRecord(const mi::Record& record) {
  using Kind = mi::Record::Kind;
  const bool is_news = store_.Add(record);
  // Text may start a hold. Any other record ends the text that came before it.
  if (record.kind == Kind::kConsole) run_.OnRecord(record);
  if (is_news) text_.Add(record, channel_.is_typing());
  if (record.kind != Kind::kConsole) run_.OnRecord(record);
  if (record.results.Has("bkpt") || record.results.Has("BreakpointTable"))
    breakpoints_.NoteLogPoints();
  advisor_.OnRecord(record);
  if (run_.is_running()) ShowRunning(true);

  if (record.Is(Kind::kNotify, "library-loaded")) {
    builds_.Add(backend_->program_folder() / record.results["target-name"].text);
    libraries_.OnLoaded(record.results["host-name"].text);
    if (subject().can_stop_in_kernels &&
        absl::StrContains(record.results["target-name"].text, "/libcuda.so"))
      pointers_.OnDriverLoaded();
  } else if (record.Is(Kind::kNotify, "thread-group-exited")) {
    libraries_.OnExit();
    pointers_.OnExit();
  } else if (record.Is(Kind::kNotify, "cmd-param-changed") &&
             record.results["param"].text == "print thread-events") {
    output_.ShowThreadEvents(record.results["value"].text == "on");
  } else if (record.Is(Kind::kNotify, "cmd-param-changed") &&
             record.results["param"].text == "startup-with-shell" &&
             record.results["value"].text == "off") {
    output_.Warn(
        "startup-with-shell stays on: without it, the program would run with no breakpoints. Its "
        "arguments are passed exactly in any case.\n");
    channel_.Post(mi::ConsoleRequest(kStartWithShell));
  }
}

void Core::OnEnd(const absl::Status& status) {
  text_.Flush();
  end_ = status;
  loop_.Abort(status.ok() ? absl::CancelledError("the debugger has quit") : status);
}

}  // namespace jdbg::debug
