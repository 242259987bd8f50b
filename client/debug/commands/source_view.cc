#include "client/debug/commands/source_view.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/commands/highlight.h"
#include "client/debug/inspect/queries.h"
#include "client/lib/job/style.h"
#include "re2/re2.h"

namespace jdbg::debug {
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

void SourceView::ShowLine(const SourceLine& line) {
  const auto& [file, number] = line.location;
  place_ = Place{file, number, number};
  current_line_ = line.location;
  const absl::StatusOr<std::vector<std::string>> lines = ReadLines(file);
  if (lines.ok() && number >= 1 && number <= std::ssize(*lines)) {
    return Print(line.address, number, (*lines)[number - 1], /*is_current=*/true);
  }
  output_.Show(
      absl::StrCat(line.address, line.address.empty() ? "" : "\t", number, "\tin ", file, "\n"));
  if (!lines.ok() && !std::exchange(has_explained_missing_file_, true)) {
    output_.Warn(absl::StrCat(lines.status().message(), "\n"));
  }
}

absl::Status SourceView::List(const std::string& arguments) {
  if (arguments.empty() || arguments == "+" || arguments == "-" || arguments == ".") {
    ASSIGN_OR_RETURN(const Place place, CurrentPlace());
    if (arguments == "-") {
      if (place.first <= 1)
        return absl::OutOfRangeError("Already at the start of " + place.file + ".");
      return ShowRange(place.file, place.first - list_size_, place.first - 1);
    }
    if (arguments == ".") {
      const SourceLocation current = current_line_;
      if (!current.file.empty()) return ShowAround(current);
    }
    if (!place.was_listed) return ShowAround({place.file, place.first});
    return ShowRange(place.file, place.last + 1, place.last + list_size_);
  }

  const size_t comma = FindRangeComma(arguments);
  if (comma == std::string::npos) {
    ASSIGN_OR_RETURN(const SourceLocation centre, Resolve(arguments));
    return ShowAround(centre);
  }
  const std::string from(absl::StripAsciiWhitespace(arguments.substr(0, comma)));
  const std::string to(absl::StripAsciiWhitespace(arguments.substr(comma + 1)));
  ASSIGN_OR_RETURN(const SourceLocation end, Resolve(from.empty() ? to : from));
  if (from.empty()) return ShowRange(end.file, end.line - list_size_ + 1, end.line);
  if (to.empty()) return ShowRange(end.file, end.line, end.line + list_size_ - 1);
  if (const std::optional<int> last = AsLineNumber(to)) return ShowRange(end.file, end.line, *last);
  ASSIGN_OR_RETURN(const SourceLocation last, Resolve(to));
  return ShowRange(end.file, end.line, last.line);
}

absl::Status SourceView::Search(const std::string& pattern, bool backwards) {
  const RE2 expression(pattern, RE2::Quiet);
  if (!expression.ok()) return absl::InvalidArgumentError("Bad expression: " + expression.error());
  ASSIGN_OR_RETURN(const Place place, CurrentPlace());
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

absl::StatusOr<SourceLocation> SourceView::FindOnHost(const std::string& location) {
  ASSIGN_OR_RETURN(SourceLocation found, Resolve(location));
  ASSIGN_OR_RETURN(found.file, FindFile(found.file));
  return found;
}

absl::StatusOr<SourceView::Place> SourceView::CurrentPlace() {
  if (place_) return *place_;
  // Nothing has been shown yet. A dump has frames, and a program that has not started has `main`.
  for (const Frame& frame : Backtrace(channel_, 16).value_or(std::vector<Frame>())) {
    if (frame.source) return Place{frame.source->file, frame.source->line, frame.source->line};
  }
  ASSIGN_OR_RETURN(const SourceLocation main, Locate(channel_, "main"));
  return Place{main.file, main.line, main.line};
}

absl::StatusOr<SourceLocation> SourceView::Resolve(const std::string& location) {
  const std::optional<int> number = AsLineNumber(location);
  if (!number && !location.empty()) return Locate(channel_, location);
  ASSIGN_OR_RETURN(const Place place, CurrentPlace());
  return SourceLocation{place.file, number.value_or((place.first + place.last) / 2)};
}

absl::StatusOr<Path> SourceView::FindFile(const std::string& file) {
  if (std::optional<Path> found = sources_.Find(file)) return *found;
  return absl::NotFoundError(
      file + " is not on this machine. Give its folder with `directory DIR` or --source-root DIR.");
}

absl::StatusOr<std::vector<std::string>> SourceView::ReadLines(const std::string& file) {
  ASSIGN_OR_RETURN(const Path path, FindFile(file));
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  return SplitLines(text);
}

absl::Status SourceView::ShowAround(const SourceLocation& centre) {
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
  place_ = shown;
  const int current = current_line_.file == file ? current_line_.line : 0;
  for (int number = shown.first; number <= shown.last; ++number) {
    Print("", number, lines[number - 1], number == current);
  }
  return absl::OkStatus();
}

void SourceView::Print(const std::string& address, int number, const std::string& text,
                       bool is_current) {
  const Painter& paint = output_.paint();
  const std::string lead = address.empty() ? "" : address + "\t";
  output_.Show(
      absl::StrCat(lead, number, "\t", text, "\n"),
      absl::StrCat(lead, paint(is_current ? Style::kGreen : Style::kFaint, std::to_string(number)),
                   "\t", HighlightSource(text, paint), "\n"));
}

}  // namespace jdbg::debug
