#include "client/frontends/console/console.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <tuple>
#include <utility>
#include <variant>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/fd.h"
#include "base/status.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "client/debug/commands/command_text.h"
#include "client/debug/control/event_queue.h"
#include "client/debug/control/output.h"
#include "client/debug/session/session.h"
#include "client/frontends/console/keyboard.h"
#include "client/frontends/console/line_editor.h"
#include "client/frontends/terminal/input_forwarder.h"
#include "client/frontends/terminal/signal_watcher.h"
#include "client/frontends/terminal/terminal_io.h"
#include "client/frontends/terminal/tty.h"
#include "client/lib/job/style.h"
#include "client/lib/target/remote_session.h"
#include "jdbg/v1/debug.pb.h"
#include "proto/fields.h"

namespace jdbg::console {
namespace {

// A command given in advance may hold several lines.
std::vector<std::string> AllLines(const std::vector<std::string>& commands) {
  std::vector<std::string> lines;
  for (const std::string& command : commands) {
    for (std::string& line : SplitLines(command)) lines.push_back(std::move(line));
  }
  return lines;
}

// The caller's thread reads commands and waits for each. Text arrives on the session's event
// thread, and signals on a third.
class Console {
 public:
  explicit Console(const Options& options) : options_(options) {
    if (options.mode != Mode::kInteractive) return;
    editor_.emplace(options.history_file, std::bind_front(&Console::Complete, this), [this] {
      if (!at_line_start_) Write(STDOUT_FILENO, "\n");
    });
  }

  absl::StatusOr<int> Run(debug::SessionPlan plan) {
    std::vector<std::string> commands = AllLines(options_.commands);
    if (commands.empty() && !plan.dump && !plan.process && !plan.kept && plan.replay.empty())
      commands = {"run-to-kernel"};
    can_pause_ = plan.kept.has_value();
    debug::Session::Options options{
        .sink = [this](const debug::Event& event,
                       const std::stop_token& /*ending*/) { OnEvent(event); },
        .output = {debug::Presentation::kText, PainterFor(STDOUT_FILENO), plan.source_roots.back()},
        .lend_terminal = std::bind_front(&Console::LendTerminal, this)};
    ASSIGN_OR_RETURN(session_, debug::Session::Open(std::move(plan), std::move(options)));
    const SignalWatcher signals({SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGWINCH},
                                std::bind_front(&Console::OnSignal, this));
    RemoteSession* const program = session_->program();
    std::unique_ptr<InputForwarder> input;
    if (program != nullptr && options_.mode == Mode::kBatch) input = ForwardInputTo(*program);
    if (program != nullptr && options_.mode == Mode::kPiped)
      program->CloseInput(v1::STREAM_PROGRAM_INPUT);

    TakeKeyboard();
    const absl::Status started = session_->Start().status();
    ReturnKeyboard();
    if (ending_signal_ == 0) RETURN_IF_ERROR(started);
    can_pause_ = true;
    if (editor_ && program != nullptr) program->Resize(CurrentTerminalSize());
    RunAll(debug::LinesOf(commands));
    if (options_.mode == Mode::kInteractive) RunAll(std::bind_front(&Console::ReadTyped, this));
    if (options_.mode == Mode::kPiped) RunAll(std::bind_front(&Console::ReadPiped, this));

    session_->End();
    if (ending_signal_ != 0) return ExitStatus{.signal = ending_signal_}.ShellCode();
    if (!end_error_.empty()) return absl::AbortedError(end_error_);
    return quit_code_.value_or(options_.mode == Mode::kBatch && has_failed_ ? kExitCommandFailed
                                                                            : 0);
  }

 private:
  void OnEvent(const debug::Event& event) {
    using Source = debug::Text::Source;
    if (const auto* text = std::get_if<debug::Text>(&event)) {
      if (editor_) editor_->MakeRoom();
      if (text->source == Source::kWarning) return Write(STDERR_FILENO, text->text, Style::kYellow);
      Write(text->source == Source::kProgramErrors ? STDERR_FILENO : STDOUT_FILENO, text->text);
    } else if (const auto& news = std::get<v1::DebugEvent>(event); news.has_ended()) {
      end_error_ = news.ended().error();
      StopReading();
    }
  }

  void Write(int fd, const std::string& text, std::optional<Style> style = std::nullopt) {
    std::ignore = WriteAll(fd, style ? paint_errors_(*style, text) : text);
    if (!text.empty()) at_line_start_ = text.ends_with('\n');
  }

  void OnSignal(int signal) {
    if (signal == SIGWINCH) {
      if (session_->program() != nullptr) session_->program()->Resize(CurrentTerminalSize());
      if (editor_) editor_->Resize();
    } else if (signal == SIGINT && can_pause_) {
      interrupted_ = true;
      session_->Pause();
      if (editor_) editor_->CancelLine();
    } else {
      ending_signal_ = signal;
      session_->RequestEnd();
      StopReading();
    }
  }

  void StopReading() {
    over_.Raise();
    if (editor_) editor_->Close();
  }

  // As in gdb, a failed command does not stop those after it.
  void RunAll(const debug::LineSource& source) {
    while (!session_->is_over()) {
      const absl::StatusOr<std::vector<std::string>> command = debug::ReadCommand(source);
      if (command.ok() && command->empty()) return;
      interrupted_ = false;
      const absl::Status status =
          command.ok() ? Execute(absl::StrJoin(*command, "\n")) : command.status();
      // The reason why the session is over is reported once, at the end.
      if (status.ok() || session_->is_over()) continue;
      Write(STDERR_FILENO, std::string(status.message()), Style::kRed);
      Write(STDERR_FILENO, "\n");
      has_failed_ = true;
    }
  }

  absl::Status Execute(const std::string& command) {
    if (absl::StripAsciiWhitespace(command).empty()) return absl::OkStatus();
    v1::CommandRequest request;
    request.set_command(command);
    request.set_wait(true);
    TakeKeyboard();
    const absl::StatusOr<v1::CommandResponse> response = session_->Execute(request);
    ReturnKeyboard();
    if (response.ok() && response->has_exit_code()) quit_code_ = response->exit_code();
    return response.status();
  }

  absl::StatusOr<std::optional<std::string>> ReadTyped(int depth) {
    ASSIGN_OR_RETURN(
        std::optional<std::string> line,
        editor_->ReadLine(depth == 0 ? "(jdbg) " : std::string(2 * depth - 2, ' ') + "> "));
    if (!line || depth > 0) return line;
    if (line->empty()) return repeat_;
    repeat_ = debug::RepeatOf(*line);
    return line;
  }

  absl::StatusOr<std::optional<std::string>> ReadPiped(int /*depth*/) {
    std::string line;
    while (!absl::EndsWith(line, "\n") &&
           WaitReadable({over_.fd(), STDIN_FILENO}) == STDIN_FILENO) {
      ASSIGN_OR_RETURN(const std::string byte, ReadSome(STDIN_FILENO, 1));
      if (byte.empty()) break;
      line += byte;
    }
    const std::vector<std::string> lines = SplitLines(line);
    return lines.empty() ? std::nullopt : std::optional(lines.front());
  }

  std::vector<std::string> Complete(const std::string& typed) {
    v1::CommandRequest request;
    request.set_command(typed);
    return ToVector(session_->Complete(request).value_or(v1::Completions()).lines());
  }

  void TakeKeyboard() {
    if (editor_ && session_->program() != nullptr)
      keyboard_.emplace(*session_, *session_->program());
  }

  // The text so far is shown first.
  void ReturnKeyboard() {
    const std::string unread = keyboard_ ? keyboard_->TakeUnread() : "";
    keyboard_.reset();
    if (editor_ && !interrupted_) editor_->PushInput(unread);
    session_->Flush();
  }

  // On the session's thread, while the console's own waits for the command.
  absl::Status LendTerminal(const std::function<absl::Status()>& use) {
    ReturnKeyboard();
    absl::Status status = use();
    TakeKeyboard();
    return status;
  }

  const Options& options_;
  const Painter paint_errors_ = PainterFor(STDERR_FILENO);
  std::optional<LineEditor> editor_;
  std::string repeat_;
  bool has_failed_ = false;
  std::optional<int> quit_code_;

  // Until then, Ctrl-C leaves.
  std::atomic<bool> can_pause_ = false;
  std::atomic<bool> interrupted_ = false;
  std::atomic<bool> at_line_start_ = true;
  std::atomic<int> ending_signal_ = 0;
  const Wakeup over_;
  // Read only after the session's end.
  std::string end_error_;

  // After the rest, so that events stop before that is destroyed.
  std::unique_ptr<debug::Session> session_;
  std::optional<ProgramKeyboard> keyboard_;
};

}  // namespace

absl::StatusOr<int> RunConsole(debug::SessionPlan plan, const Options& options) {
  return Console(options).Run(std::move(plan));
}

}  // namespace jdbg::console
