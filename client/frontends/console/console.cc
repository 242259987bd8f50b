#include "client/frontends/console/console.h"

#include <re2/re2.h>

#include <atomic>
#include <csignal>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "client/frontends/console/gpu_commands.h"
#include "client/frontends/console/host_commands.h"
#include "client/frontends/console/line_editor.h"
#include "client/frontends/terminal/signal_watcher.h"
#include "client/frontends/terminal/tty.h"
#include "client/lib/faults/explanation_view.h"
#include "client/lib/run/program_input.h"

namespace jdbg::console {
namespace {

constexpr int kMaxScriptDepth = 16;

// A command given in advance may hold several lines.
std::vector<std::string> AllLines(const std::vector<std::string>& commands) {
  std::vector<std::string> lines;
  for (const std::string& command : commands) {
    for (std::string& line : SplitLines(command)) lines.push_back(std::move(line));
  }
  return lines;
}

std::vector<std::string> CompleteHostFile(const std::string& typed, const std::string& name) {
  const std::string folder = name.substr(0, name.rfind('/') + 1);
  const std::string lead = typed.substr(0, typed.size() - name.size()) + folder;
  std::vector<std::string> lines;
  for (const Path& entry : ListFolder(folder.empty() ? "." : HostPath(folder))) {
    lines.push_back(absl::StrCat(lead, entry.filename().string(), IsFolder(entry) ? "/" : ""));
  }
  return lines;
}

// Commands run on the caller's thread. Events arrive on the session's, and signals on a third.
class Console {
 public:
  explicit Console(const Options& options)
      : options_(options),
        printer_([this] {
          if (editor_) editor_->MakeRoom();
        }),
        source_(SourceMap(options.source_roots), printer_) {
    if (options.mode != Mode::kInteractive) return;
    editor_.emplace(options.history_file, std::bind_front(&Console::Complete, this),
                    [this] { printer_.StartLine(); });
  }

  absl::StatusOr<int> Run(AgentClient& agent, debug::Debugger::Options debugger_options) {
    const bool runs_to_start = options_.commands.empty() && !debugger_options.dump &&
                               !debugger_options.process && !debugger_options.kept;
    can_pause_ = debugger_options.kept.has_value();
    debugger_options.find_source = [this](const std::string& file) {
      return source_.map().Find(file);
    };
    ASSIGN_OR_RETURN(debugger_, debug::Debugger::Open(agent, std::move(debugger_options),
                                                      std::bind_front(&Console::OnEvent, this)));
    host_.emplace(debugger_->agent(), *debugger_, source_, printer_);
    const SignalWatcher signals({SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGWINCH},
                                std::bind_front(&Console::OnSignal, this));
    std::unique_ptr<InputForwarder> input;
    if (options_.mode == Mode::kBatch) input = ForwardInputTo(debugger_->session());
    if (options_.mode == Mode::kPiped) debugger_->session().CloseInput(v1::STREAM_PROGRAM_INPUT);

    const absl::Status prepared = WithKeyboard([this] { return debugger_->Prepare(); });
    if (ending_signal_ == 0) RETURN_IF_ERROR(prepared);
    can_pause_ = true;
    if (editor_) debugger_->session().Resize(CurrentTerminalSize());

    if (options_.explanation) Report(Present(*options_.explanation));
    if (runs_to_start) Report(RunProgram([this] { return RunToStart(); }));
    RunAll(LinesOf(AllLines(options_.commands)));
    if (options_.mode == Mode::kInteractive) RunAll(std::bind_front(&Console::ReadTyped, this));
    if (options_.mode == Mode::kPiped) RunAll(std::bind_front(&Console::ReadPiped, this));

    debugger_->End();
    if (ending_signal_ != 0) return ExitStatus{.signal = ending_signal_}.ShellCode();
    RETURN_IF_ERROR(end_status_);
    return quit_code_.value_or(options_.mode == Mode::kBatch && has_failed_ ? kExitCommandFailed
                                                                            : 0);
  }

 private:
  void OnEvent(const debug::Event& event) {
    if (const auto* text = std::get_if<debug::DebuggerText>(&event)) {
      text->is_warning ? printer_.Warn(text->text) : ShowDebuggerText(text->text);
    } else if (const auto* line = std::get_if<debug::SourceLine>(&event)) {
      source_.ShowLine(*line);
    } else if (const auto* output = std::get_if<debug::ProgramText>(&event)) {
      printer_.ShowProgramText(output->text, output->is_errors);
    } else if (const auto* ended = std::get_if<debug::Ended>(&event)) {
      end_status_ = ended->status;
      Finish();
    }
  }

  void ShowDebuggerText(const std::string& text) {
    static const LazyRE2 kLocation = {R"((.*(?: at |: file ))(/.+?)((?::|, line )\d+\.?\n))",
                                      RE2::Latin1};
    std::string before;
    std::string file;
    std::string after;
    if (!RE2::FullMatch(text, *kLocation, &before, &file, &after)) return printer_.Show(text);
    const std::string root = options_.project_root / "";
    const absl::string_view shown = absl::StripPrefix(file, root);
    printer_.Show(absl::StrCat(before, shown, after),
                  absl::StrCat(before, printer_.paint()(Style::kGreen, shown), after));
  }

  void OnSignal(int signal) {
    if (signal == SIGWINCH) {
      debugger_->session().Resize(CurrentTerminalSize());
      if (editor_) editor_->Resize();
    } else if (signal == SIGINT && can_pause_) {
      interrupted_ = true;
      debugger_->Interrupt();
      if (editor_) editor_->CancelLine();
    } else {
      ending_signal_ = signal;
      Finish();
      debugger_->End();
    }
  }

  void Finish() {
    is_over_ = true;
    over_.Raise();
    if (editor_) editor_->Close();
  }

  void Report(const absl::Status& status) {
    // The reason why the session is over is reported once, at the end.
    if (status.ok() || is_over_) return;
    printer_.Fail(status);
    has_failed_ = true;
  }

  // As in gdb, a failed command does not stop those after it.
  void RunAll(const LineSource& source) {
    while (!is_over_) {
      const absl::StatusOr<std::vector<std::string>> command = ReadCommand(source);
      if (command.ok() && command->empty()) return;
      interrupted_ = false;
      Report(command.ok() ? Execute(*command, 0) : command.status());
    }
  }

  absl::StatusOr<std::optional<std::string>> ReadTyped(int depth) {
    ASSIGN_OR_RETURN(
        std::optional<std::string> line,
        editor_->ReadLine(depth == 0 ? "(jdbg) " : std::string(2 * depth - 2, ' ') + "> "));
    if (!line || depth > 0) return line;
    if (line->empty()) return repeat_;
    repeat_ = RepeatOf(*line);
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
    const CommandText command(typed);
    if ((command.Is("source", 2) || command.Is("directory", 3)) && typed != command.word) {
      return CompleteHostFile(typed, typed.substr(typed.rfind(' ') + 1));
    }
    if (command.word == "gpu" && typed != command.word) return CompleteGpuCommand(typed);
    return debugger_->Complete(typed).value_or(std::vector<std::string>());
  }

  absl::Status RunToStart() {
    ASSIGN_OR_RETURN(const debug::Stop stop, debugger_->RunToStart());
    if (stop.reason == debug::Stop::Reason::kExited) {
      printer_.Warn("The program ended before any stop. To see why, type `start` and step.\n");
    }
    return absl::OkStatus();
  }

  absl::Status Execute(const std::vector<std::string>& lines, int script_depth) {
    const CommandText command(lines.front());
    if (command.word.empty() || command.word == "#") return absl::OkStatus();
    if (command.Is("quit", 1) || command.word == "exit") return Quit(command.rest);
    if (command.Is("source", 2)) return RunScript(command.rest, script_depth + 1);
    if (std::optional<absl::Status> status = host_->TryRun(command)) return *status;
    if (std::optional<absl::Status> status =
            TryGpuCommand(command, *debugger_, printer_, source_)) {
      return *status;
    }
    return RunProgram([&] { return debugger_->Execute(lines); });
  }

  absl::Status Quit(const std::string& expression) {
    if (!expression.empty()) {
      ASSIGN_OR_RETURN(const std::string value, debugger_->Evaluate(expression));
      int code = 0;
      if (!absl::SimpleAtoi(value, &code)) {
        return absl::InvalidArgumentError(
            absl::StrCat("An exit code is a number, not ", value, "."));
      }
      quit_code_ = code;
    }
    Finish();
    return absl::OkStatus();
  }

  // As in gdb, a script stops at its first failure.
  absl::Status RunScript(const std::string& name, int depth) {
    if (name.empty()) return absl::InvalidArgumentError("Usage: source FILE");
    if (depth > kMaxScriptDepth)
      return absl::OutOfRangeError("Scripts source each other without end.");
    const Path file = HostPath(name);
    if (file.extension() == ".py") return host_->RunWithInputFile("source", file, "");
    ASSIGN_OR_RETURN(const std::vector<std::string> script, ReadTextLines(file));
    const LineSource lines = LinesOf(script);
    int number = 0;
    const LineSource counted = [&](int open_blocks) { return ++number, lines(open_blocks); };
    while (!is_over_ && !interrupted_) {
      const std::string place = absl::StrCat(file.string(), ":", number + 1);
      const absl::StatusOr<std::vector<std::string>> command = ReadCommand(counted);
      if (command.ok() && command->empty()) break;
      const absl::Status status = command.ok() ? Execute(*command, depth) : command.status();
      RETURN_IF_ERROR(WithContext(status, place));
    }
    return absl::OkStatus();
  }

  // For whatever may resume the program.
  absl::Status RunProgram(const std::function<absl::Status()>& action) {
    RETURN_IF_ERROR(WithKeyboard(action));
    ASSIGN_OR_RETURN(const std::optional<v1::Explanation> explanation,
                     debugger_->ExplainNewFault(faults::SourceFinder(source_.map())));
    return explanation ? Present(*explanation) : absl::OkStatus();
  }

  absl::Status Present(const v1::Explanation& explanation) {
    const auto format = [&](const Painter& paint) {
      return "\n" + faults::FormatExplanation(explanation, paint) + "\n";
    };
    printer_.Show(format(Painter(false)), format(printer_.paint()));
    return debugger_->FocusOn(explanation.fault());
  }

  // Gives the keyboard to the program while it runs. What it leaves unread comes back to the
  // prompt, as it would if the two shared a terminal, so that commands can be typed ahead.
  absl::Status WithKeyboard(const std::function<absl::Status()>& action) {
    if (!editor_) return action();
    RemoteSession& session = debugger_->session();
    const KeyPassthrough keys(KeyPassthrough::Signals::kHere);
    bool has_typed = false;
    std::optional<InputForwarder> forwarder(
        std::in_place,
        [&] { return debugger_->is_running() && session.HasRoom(v1::STREAM_PROGRAM_INPUT); },
        [&](absl::string_view typed) {
          has_typed = true;
          session.Send(v1::STREAM_PROGRAM_INPUT, typed);
        });
    absl::Status status = action();
    forwarder.reset();
    if (has_typed) {
      std::string unread = session.ReclaimInput();
      // The terminal stores an unread Ctrl-D as a zero byte.
      std::erase(unread, '\0');
      if (!interrupted_) editor_->PushInput(unread);
    }
    return status;
  }

  const Options& options_;
  std::optional<LineEditor> editor_;
  Printer printer_;
  SourceView source_;
  std::optional<HostCommands> host_;
  std::string repeat_;
  bool has_failed_ = false;
  std::optional<int> quit_code_;

  // Until then, Ctrl-C leaves.
  std::atomic<bool> can_pause_ = false;
  std::atomic<bool> interrupted_ = false;
  std::atomic<int> ending_signal_ = 0;
  std::atomic<bool> is_over_ = false;
  const Wakeup over_;
  // Read only after the session's end.
  absl::Status end_status_;

  // Last, so that events stop before the rest is destroyed.
  std::unique_ptr<debug::Debugger> debugger_;
};

}  // namespace

absl::StatusOr<int> RunConsole(AgentClient& agent, debug::Debugger::Options debugger_options,
                               const Options& options) {
  return Console(options).Run(agent, std::move(debugger_options));
}

}  // namespace jdbg::console
