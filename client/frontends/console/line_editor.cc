#include "client/frontends/console/line_editor.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/frontends/terminal/tty.h"

namespace jdbg::console {
namespace {

constexpr int kHistoryLines = 1000;
constexpr size_t kMaxChoicesShown = 100;
// In a prompt, brackets what takes no room on the screen.
constexpr char kInvisible = '\1';

EditLine* NewEditor() {
  // libedit drops the bytes that its locale cannot decode.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  return el_init("jdbg", stdin, stdout, stderr);
}

std::string CommonStart(const std::vector<std::string>& lines) {
  std::string common = lines.front();
  for (const std::string& line : lines) {
    common.erase(std::mismatch(common.begin(), common.end(), line.begin(), line.end()).first,
                 common.end());
  }
  return common;
}

// The last word of each line, in columns.
std::string FormatChoices(const std::vector<std::string>& lines, size_t word_start) {
  const size_t shown = std::min(lines.size(), kMaxChoicesShown);
  size_t width = 0;
  for (size_t i = 0; i < shown; ++i) width = std::max(width, lines[i].size() - word_start + 2);
  const size_t columns = std::max<size_t>(1, CurrentTerminalSize().columns() / width);
  std::string text;
  for (size_t i = 0; i < shown; ++i) {
    absl::StrAppendFormat(&text, "%s%-*s", i % columns == 0 ? "\n" : "",
                          static_cast<int>(width - 1), lines[i].substr(word_start));
    if ((i + 1) % columns != 0) text += ' ';
  }
  return absl::StrCat(text, shown < lines.size() ? "\n..." : "", "\n");
}

}  // namespace

LineEditor::LineEditor(Path history_file, Completer complete, std::function<void()> start_line)
    : history_file_(std::move(history_file)),
      complete_(std::move(complete)),
      start_line_(std::move(start_line)),
      history_(history_init(), history_end),
      editor_(NewEditor(), el_end) {
  HistEvent event;
  history(history_.get(), &event, H_SETSIZE, kHistoryLines);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  history(history_.get(), &event, H_LOAD, history_file_.c_str());

  EditLine* const editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_HIST, history, history_.get());
  el_set(
      editor, EL_PROMPT_ESC, +[](EditLine* self) { return From(self).prompt_.data(); }, kInvisible);
  el_set(
      editor, EL_GETCFN,
      +[](EditLine* self, wchar_t* out) { return From(self).ReadCharacter(*out); });
  el_set(
      editor, EL_ADDFN, "jdbg-complete", "Complete the command",
      +[](EditLine* self, int /*key*/) { return From(self).Complete(); });
  // The keys that gdb's users expect, and libedit does not bind.
  for (const auto& [key, action] : {std::pair{"^I", "jdbg-complete"},
                                    {"^R", "em-inc-search-prev"},
                                    {"^W", "ed-delete-prev-word"},
                                    {"\\e[3~", "ed-delete-next-char"},
                                    {"\\e[1~", "ed-move-to-beg"},
                                    {"\\e[4~", "ed-move-to-end"},
                                    {"\\e[1;5C", "em-next-word"},
                                    {"\\e[1;5D", "ed-prev-word"}}) {
    el_set(editor, EL_BIND, key, action, nullptr);
  }
  el_source(editor, nullptr);
}

LineEditor& LineEditor::From(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

absl::StatusOr<std::optional<std::string>> LineEditor::ReadLine(const std::string& prompt) {
  prompt_ = prompt;
  if (PainterFor(STDOUT_FILENO).enabled()) {
    // libedit loses an escape sequence that ends the prompt, so the space stays outside.
    prompt_ = absl::StrFormat("%c\033[1m%c%s%c\033[0m%c ", kInvisible, kInvisible,
                              absl::StripSuffix(prompt, " "), kInvisible, kInvisible);
  }
  start_line_();
  cancel_ = false;
  reading_ = true;
  // libedit itself would do this after showing the prompt, and so miss a quick key.
  el_set(editor_.get(), EL_PREP_TERM, 1);
  int count = 0;
  const char* const typed = el_gets(editor_.get(), &count);
  reading_ = false;
  if (typed == nullptr) {
    std::ignore = WriteAll(STDOUT_FILENO, "\n");
    if (cancel_ && !closed_) return absl::CancelledError("Quit");
    return std::nullopt;
  }
  const std::string line(absl::StripSuffix(typed, "\n"));
  Remember(line);
  return line;
}

void LineEditor::Remember(const std::string& line) {
  if (absl::StripAsciiWhitespace(line).empty()) return;
  HistEvent event;
  history(history_.get(), &event, H_ENTER, line.c_str());
  // History is a convenience, and no reason to stop a session.
  MakeFolders(history_file_.parent_path(), S_IRWXU).IgnoreError();
  history(history_.get(), &event, H_SAVE, history_file_.c_str());
}

void LineEditor::Request(std::atomic<bool>& flag) {
  flag = true;
  wakeup_.Raise();
}

void LineEditor::MakeRoom() {
  if (!reading_ || redraw_.exchange(true)) return;
  std::ignore = WriteAll(STDOUT_FILENO, IsCapableTerminal(STDOUT_FILENO) ? "\r\033[K" : "\n");
  wakeup_.Raise();
}

// One byte at a time, so that what is typed ahead stays in the terminal for the program.
std::optional<char> LineEditor::ReadByte() {
  while (!cancel_ && !closed_) {
    if (resize_.exchange(false)) el_resize(editor_.get());
    if (redraw_) {
      // Output comes in bursts; one redraw after the burst is enough.
      absl::SleepFor(absl::Milliseconds(30));
      redraw_ = false;
      start_line_();
      el_set(editor_.get(), EL_REFRESH);
    }
    if (pushed_.empty()) {
      if (WaitReadable({wakeup_.fd(), STDIN_FILENO}) == wakeup_.fd()) {
        wakeup_.Clear();
        continue;
      }
      pushed_ = ReadSome(STDIN_FILENO, 1).value_or("");
      if (pushed_.empty()) break;
    }
    const char byte = pushed_.front();
    pushed_.erase(0, 1);
    return byte;
  }
  return std::nullopt;
}

// libedit's convention: 1 for a character, 0 for none.
int LineEditor::ReadCharacter(wchar_t& character) {
  std::mbstate_t state{};
  while (const std::optional<char> byte = ReadByte()) {
    const size_t result = std::mbrtowc(&character, &*byte, 1, &state);
    if (result <= 1) return 1;
    if (result == static_cast<size_t>(-1)) state = {};
  }
  return 0;
}

unsigned char LineEditor::Complete() {
  const LineInfo* const info = el_line(editor_.get());
  const std::string typed(
      absl::StripLeadingAsciiWhitespace(std::string(info->buffer, info->cursor)));
  std::vector<std::string> lines = complete_(typed);
  std::erase_if(lines, [&](const std::string& line) { return !absl::StartsWith(line, typed); });
  if (lines.empty()) return CC_REFRESH_BEEP;
  std::string addition = CommonStart(lines).substr(typed.size());
  if (lines.size() == 1 && !absl::EndsWith(lines.front(), "/")) addition += ' ';
  if (!addition.empty()) {
    el_insertstr(editor_.get(), addition.c_str());
    return CC_REFRESH;
  }
  std::ignore = WriteAll(STDOUT_FILENO, FormatChoices(lines, typed.rfind(' ') + 1));
  return CC_REDISPLAY;
}

}  // namespace jdbg::console
