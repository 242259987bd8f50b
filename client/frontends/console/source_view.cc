#include "client/frontends/console/source_view.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/frontends/console/highlight.h"

namespace jdbg::console {
namespace {

// Far beyond any file, and small enough to add to a line number.
constexpr int kAllLines = 100'000'000;

// The comma of FIRST,LAST, which is not one within a function's parameters.
size_t FindRangeComma(const std::string& text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(' || text[i] == '<') ++depth;
    if (text[i] == ')' || text[i] == '>') --depth;
    if (text[i] == ',' && depth == 0) return i;
  }
  return std::string::npos;
}

std::optional<int> AsLineNumber(const std::string& text) {
  int number = 0;
  if (!absl::SimpleAtoi(text, &number) || !absl::ascii_isdigit(text.front())) return std::nullopt;
  return std::min(number, kAllLines);
}

}  // namespace

void SourceView::ShowLine(const debug::SourceLine& line) {
  const auto& [file, number] = line.location;
  {
    const std::lock_guard lock(mutex_);
    place_ = Place{file, number, number};
    current_line_ = line.location;
  }
  const absl::StatusOr<std::vector<std::string>> lines = ReadLines(file);
  if (lines.ok() && number >= 1 && number <= std::ssize(*lines)) {
    return Print(line.address, number, (*lines)[number - 1], /*is_current=*/true);
  }
  printer_.Show(
      absl::StrCat(line.address, line.address.empty() ? "" : "\t", number, "\tin ", file, "\n"));
  if (!lines.ok() && !std::exchange(has_explained_missing_file_, true)) {
    printer_.Warn(absl::StrCat(lines.status().message(), "\n"));
  }
}

absl::Status SourceView::List(debug::Debugger& debugger, const std::string& arguments) {
  if (arguments.empty() || arguments == "+" || arguments == "-" || arguments == ".") {
    ASSIGN_OR_RETURN(const Place place, CurrentPlace(debugger));
    if (arguments == "-") {
      if (place.first <= 1)
        return absl::OutOfRangeError("Already at the start of " + place.file + ".");
      return ShowRange(place.file, place.first - list_size_, place.first - 1);
    }
    if (arguments == ".") {
      std::unique_lock lock(mutex_);
      const debug::SourceLocation current = current_line_;
      lock.unlock();
      if (!current.file.empty()) return ShowAround(current);
    }
    if (!place.was_listed) return ShowAround({place.file, place.first});
    return ShowRange(place.file, place.last + 1, place.last + list_size_);
  }

  const size_t comma = FindRangeComma(arguments);
  if (comma == std::string::npos) {
    ASSIGN_OR_RETURN(const debug::SourceLocation centre, Resolve(debugger, arguments));
    return ShowAround(centre);
  }
  const std::string from(absl::StripAsciiWhitespace(arguments.substr(0, comma)));
  const std::string to(absl::StripAsciiWhitespace(arguments.substr(comma + 1)));
  ASSIGN_OR_RETURN(const debug::SourceLocation end, Resolve(debugger, from.empty() ? to : from));
  if (from.empty()) return ShowRange(end.file, end.line - list_size_ + 1, end.line);
  if (to.empty()) return ShowRange(end.file, end.line, end.line + list_size_ - 1);
  if (const std::optional<int> last = AsLineNumber(to)) return ShowRange(end.file, end.line, *last);
  ASSIGN_OR_RETURN(const debug::SourceLocation last, Resolve(debugger, to));
  return ShowRange(end.file, end.line, last.line);
}

absl::Status SourceView::Search(debug::Debugger& debugger, const std::string& pattern,
                                bool backwards) {
  const RE2 expression(pattern, RE2::Quiet);
  if (!expression.ok()) return absl::InvalidArgumentError("Bad expression: " + expression.error());
  ASSIGN_OR_RETURN(const Place place, CurrentPlace(debugger));
  ASSIGN_OR_RETURN(const std::vector<std::string> lines, ReadLines(place.file));
  const int step = backwards ? -1 : 1;
  for (int number = place.last + step; number >= 1 && number <= std::ssize(lines); number += step) {
    if (RE2::PartialMatch(lines[number - 1], expression))
      return ShowRange(place.file, number, number);
  }
  return absl::NotFoundError("Expression not found");
}

void SourceView::SetListSize(int lines) {
  list_size_ = lines > 0 ? std::min(lines, kAllLines) : kAllLines;
}

absl::StatusOr<debug::SourceLocation> SourceView::FindOnHost(debug::Debugger& debugger,
                                                             const std::string& location) {
  ASSIGN_OR_RETURN(debug::SourceLocation found, Resolve(debugger, location));
  ASSIGN_OR_RETURN(found.file, FindFile(found.file));
  return found;
}

SourceMap SourceView::map() {
  const std::lock_guard lock(mutex_);
  return map_;
}

void SourceView::AddRoot(const Path& root) {
  const std::lock_guard lock(mutex_);
  map_.AddRoot(root);
}

void SourceView::AddSubstitution(const Path& from, const Path& to) {
  const std::lock_guard lock(mutex_);
  map_.AddSubstitution(from, to);
}

absl::StatusOr<SourceView::Place> SourceView::CurrentPlace(debug::Debugger& debugger) {
  if (const std::lock_guard lock(mutex_); place_) return *place_;
  // Nothing has been shown yet. A dump has frames, and a program that has not started has `main`.
  for (const debug::Frame& frame : debugger.Backtrace(16).value_or(std::vector<debug::Frame>())) {
    if (frame.source) return Place{frame.source->file, frame.source->line, frame.source->line};
  }
  ASSIGN_OR_RETURN(const debug::SourceLocation main, debugger.Locate("main"));
  return Place{main.file, main.line, main.line};
}

absl::StatusOr<debug::SourceLocation> SourceView::Resolve(debug::Debugger& debugger,
                                                          const std::string& location) {
  const std::optional<int> number = AsLineNumber(location);
  if (!number && !location.empty()) return debugger.Locate(location);
  ASSIGN_OR_RETURN(const Place place, CurrentPlace(debugger));
  return debug::SourceLocation{place.file, number.value_or((place.first + place.last) / 2)};
}

absl::StatusOr<Path> SourceView::FindFile(const std::string& file) {
  const std::lock_guard lock(mutex_);
  if (std::optional<Path> found = map_.Find(file)) return *found;
  return absl::NotFoundError(
      file + " is not on this machine. Say where it is with `directory DIR` or --source-root DIR.");
}

absl::StatusOr<std::vector<std::string>> SourceView::ReadLines(const std::string& file) {
  ASSIGN_OR_RETURN(const Path path, FindFile(file));
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  return SplitLines(text);
}

absl::Status SourceView::ShowAround(const debug::SourceLocation& centre) {
  const int first = std::max(1, centre.line - list_size_ / 2);
  return ShowRange(centre.file, first, first + list_size_ - 1);
}

absl::Status SourceView::ShowRange(const std::string& file, int first, int last) {
  ASSIGN_OR_RETURN(const std::vector<std::string> lines, ReadLines(file));
  const int count = static_cast<int>(lines.size());
  if (first > count) {
    return absl::OutOfRangeError(absl::StrCat("Line number ", first, " out of range; ", file,
                                              " has ", Count(count, "line"), "."));
  }
  const Place shown{file, std::max(first, 1), std::min(last, count), /*was_listed=*/true};
  std::unique_lock lock(mutex_);
  place_ = shown;
  const int current = current_line_.file == file ? current_line_.line : 0;
  lock.unlock();
  for (int number = shown.first; number <= shown.last; ++number) {
    Print("", number, lines[number - 1], number == current);
  }
  return absl::OkStatus();
}

void SourceView::Print(const std::string& address, int number, const std::string& text,
                       bool is_current) {
  const Painter& paint = printer_.paint();
  const std::string lead = address.empty() ? "" : address + "\t";
  printer_.Show(
      absl::StrCat(lead, number, "\t", text, "\n"),
      absl::StrCat(lead, paint(is_current ? Style::kGreen : Style::kFaint, std::to_string(number)),
                   "\t", HighlightSource(text, paint), "\n"));
}

}  // namespace jdbg::console
