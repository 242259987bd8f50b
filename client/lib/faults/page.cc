#include "client/lib/faults/page.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/files.h"
#include "client/lib/symbols/names.h"

namespace jdbg::faults {

std::string FormatLocation(const v1::SourceLocation& location) {
  return absl::StrCat(location.file(), ":", location.line());
}

std::string FormatShape(const v1::Dim3& grid, const v1::Dim3& block) {
  return absl::StrCat("<<<", FormatIndex(grid), ", ", FormatIndex(block), ">>>");
}

std::string FormatFrame(const v1::Frame& frame) {
  const std::string function = frame.is_python() ? frame.function() : Shorten(frame.function());
  if (frame.has_location()) {
    return absl::StrCat(function, " at ", FormatLocation(frame.location()),
                        frame.inlined() ? ", inlined" : "");
  }
  if (!frame.module().empty()) {
    return absl::StrCat(function, function.empty() ? "" : " in ",
                        Path(frame.module()).filename().string(), "+", frame.offset());
  }
  if (function.empty()) return frame.pc();
  return frame.offset().empty() ? function : absl::StrCat(function, "+", frame.offset());
}

std::string FormatIndex(const v1::Dim3& index) {
  return absl::StrFormat("(%d,%d,%d)", index.x(), index.y(), index.z());
}

void Page::Heading(Style style, const std::string& title) {
  Skip();
  Add(paint(style, title) + "\n");
}

void Page::Row(const char* label, const std::string& value) {
  if (!value.empty()) Line(absl::StrFormat("%-12s %s", label, value));
}

void Page::AddSource(const v1::SourceLocation& location, const v1::SourceExcerpt* source) {
  text_ += "\n";
  if (source == nullptr) {
    return Line(absl::StrCat("at ", paint(Style::kGreen, FormatLocation(location)),
                             ", which is not on this machine; see --source-root"));
  }
  Line("at " + paint(Style::kGreen, absl::StrCat(source->path(), ":", location.line())));
  uint32_t number = source->first_line();
  for (const std::string& line : source->lines()) {
    const bool is_it = number == location.line();
    const std::string text = absl::StrFormat("%s %4d | %s", is_it ? ">" : " ", number++, line);
    Line(is_it ? paint(Style::kBold, text) : text);
  }
  if (source->changed_after_build())
    Line(paint(Style::kYellow,
               "This file was changed after the build, so the line may have moved."));
}

void Page::AddFrames(const char* title,
                     const google::protobuf::RepeatedPtrField<v1::Frame>& frames) {
  constexpr int kMaxFramesShown = 24;
  if (frames.empty()) return;
  Heading(Style::kBold, title);
  int shown = 0;
  for (int i = 0; i < frames.size(); ++shown) {
    if (shown == kMaxFramesShown)
      return Line(absl::StrCat("and ", frames.size() - i, " more; --json has all"));
    const std::string frame = FormatFrame(frames[i]);
    int repeats = 1;
    while (i + repeats < frames.size() && FormatFrame(frames[i + repeats]) == frame) ++repeats;
    Line(absl::StrFormat("#%-2d %s%s", i, frame,
                         repeats > 1 ? absl::StrCat(", ", repeats, " times") : ""));
    i += repeats;
  }
}

}  // namespace jdbg::faults
