#include "client/debug/control/output.h"

#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "client/debug/backend/known_failures.h"
#include "client/debug/inspect/printers.h"
#include "re2/re2.h"

namespace jdbg::debug {

void Output::Add(Printed printed) {
  if (held_) return held_->push_back(std::move(printed));
  auto* const text = std::get_if<DebuggerText>(&printed);
  if (text == nullptr) {
    if (viewer_ && (shows_stops() || captured_)) viewer_(std::get<SourceLine>(printed));
    return;
  }
  if (IsChatter(text->text)) return;
  if (!root_folder_.empty()) absl::StrReplaceAll({{root_folder_, ""}}, &text->text);
  // An editor shows these itself. A kernel's line would be wrong in them until it is loaded.
  static const LazyRE2 kNewsOfBreakpoints = {
      R"((?:(?:(?:.* hit )?Breakpoint [\d.]+(?:,| at | \(.*\) pending\.).*|)"
      R"(Note: breakpoints? .* also set at pc .*|No source file named .*)?\n)+)",
      RE2::Latin1};
  if (!shows_stops() && !captured_ && RE2::FullMatch(text->text, *kNewsOfBreakpoints)) return;
  text->is_warning ? Warn(text->text) : ShowDebuggerText(text->text);
  const std::string advice = AdviceOn(text->text);
  if (!advice.empty() && std::exchange(last_advice_, advice) != advice) Warn(advice + "\n");
  ReviewValue(text->text);
}

bool Output::IsChatter(const std::string& line) const {
  static const LazyRE2 kThreadEvent = {
      R"((?:\[(?:New (?:Thread|LWP) .*|(?:Thread|LWP) .* exited|Thread debugging using .*|)"
      R"(Detaching after v?fork .*)\]|Using host libthread_db .*)\n)",
      RE2::Latin1};
  static const LazyRE2 kDriverMessage = {
      R"((?s)(?:warning: )?Cuda Driver (?:error|warning) detected: .*)", RE2::Latin1};
  return (!shows_thread_events_ && RE2::FullMatch(line, *kThreadEvent)) ||
         (!shows_driver_messages_ && RE2::FullMatch(line, *kDriverMessage));
}

void Output::ReviewValue(const std::string& text) {
  if (!explains_insides_ || !LacksPrinter(text)) return;
  explains_insides_ = false;
  Warn(kGetPrinters);
}

void Output::ShowDebuggerText(const std::string& text) {
  static const LazyRE2 kLocation = {R"((.*(?: at |: file ))(/.+?)((?::|, line )\d+\.?\n))",
                                    RE2::Latin1};
  std::string before;
  std::string file;
  std::string after;
  if (!shows_stops() || !RE2::FullMatch(text, *kLocation, &before, &file, &after))
    return Show(text);
  const std::string root = options_.project_root / "";
  static const LazyRE2 kMakefilesCopy = {R"(^.*/\.jdbg/build/[^/]*akefile/copy/)", RE2::Latin1};
  RE2::Replace(&file, *kMakefilesCopy, "");
  const absl::string_view shown = absl::StripPrefix(file, root);
  Show(absl::StrCat(before, shown, after),
       absl::StrCat(before, paint()(Style::kGreen, shown), after));
}

void Output::Hold() {
  if (!held_) held_.emplace();
}

void Output::Release() {
  for (Printed& printed : std::exchange(held_, std::nullopt).value_or(std::vector<Printed>()))
    Add(std::move(printed));
}

std::string Output::Drop() {
  std::string warnings;
  for (const Printed& printed :
       std::exchange(held_, std::nullopt).value_or(std::vector<Printed>())) {
    const auto* text = std::get_if<DebuggerText>(&printed);
    if (text != nullptr && text->is_warning) warnings += text->text;
  }
  return warnings;
}

void Output::Show(const std::string& text, const std::string& painted) {
  // Past this, a command's text goes on as events.
  constexpr size_t kMaxCapturedBytes = size_t{1} << 20;
  if (text.empty() || !Copy(text)) return;
  if (captured_ && captured_->size() < kMaxCapturedBytes) {
    *captured_ += text;
  } else {
    events_.Add(Text{Text::Source::kDebugger, painted});
  }
}

void Output::Warn(const std::string& text) {
  if (Copy(text)) events_.Add(Text{Text::Source::kWarning, text});
}

void Output::Warn(const absl::Status& status) {
  if (!status.ok() && !absl::IsCancelled(status)) Warn(absl::StrCat(status.message(), "\n"));
}

void Output::BeginCapture() {
  if (!shows_stops()) captured_.emplace();
}

void Output::CopyTo(Fd file, bool redirect) {
  copy_ = std::move(file);
  redirects_ = redirect;
}

bool Output::Copy(const std::string& text) {
  if (copy_.valid() && !WriteAll(copy_.get(), text)) {
    const absl::Status error = ErrnoError("write the log");
    copy_.Close();
    Warn(error);
  }
  return !copy_.valid() || !redirects_;
}

}  // namespace jdbg::debug
