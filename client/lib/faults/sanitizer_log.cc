#include "client/lib/faults/sanitizer_log.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "client/lib/faults/explanation_view.h"
#include "client/lib/faults/fault_explainer.h"
#include "client/lib/faults/host_frames.h"
#include "client/lib/symbols/names.h"

namespace jdbg::faults {
namespace {

// A line of the log, and those that are indented below it.
struct Message {
  std::string title;
  std::vector<std::string> lines;
};

std::vector<Message> SplitMessages(absl::string_view log) {
  std::vector<Message> messages;
  for (const std::string& raw : SplitLines(log)) {
    const std::string printable = Printable(raw);
    absl::string_view line = printable;
    if (!absl::ConsumePrefix(&line, "========= ")) continue;
    const std::string text(absl::StripAsciiWhitespace(line));
    if (text.empty()) continue;
    if (line.front() != ' ') {
      messages.push_back({text});
    } else if (!messages.empty()) {
      messages.back().lines.push_back(text);
    }
  }
  return messages;
}

// Newer releases write FUNCTION+OFFSET in FILE:LINE, and older ones OFFSET in FILE:LINE:FUNCTION.
v1::Frame ParsePlace(std::string text) {
  static const LazyRE2 kOffset = {
      R"(^0x0*([[:xdigit:]]+) in |\+0x([[:xdigit:]]+)| \[0x([[:xdigit:]]+)\].*| \([^ ].* : 0x([[:xdigit:]]+)\)$)"};
  static const LazyRE2 kLineLast = {R"((.*?) in (.+):(\d+))"};
  static const LazyRE2 kLineFirst = {R"((.+?):(\d+):(.+))"};
  v1::Frame frame;
  if (std::string offset; RE2::Extract(text, *kOffset, R"(0x\1\2\3\4)", &offset)) {
    frame.set_offset(offset);
    RE2::Replace(&text, *kOffset, "");
  }
  std::string function;
  std::string file;
  uint32_t line = 0;
  if (RE2::FullMatch(text, *kLineFirst, &file, &line, &function) ||
      RE2::FullMatch(text, *kLineLast, &function, &file, &line)) {
    frame.mutable_location()->set_file(file);
    frame.mutable_location()->set_line(line);
    text = function;
  }
  frame.set_function(Demangle(text));
  return frame;
}

// racecheck may not find the lines of a kernel that has them.
std::vector<v1::Frame> ParseRacePlace(const std::string& text, const LineFinder& find_line) {
  const v1::Frame frame = ParsePlace(text);
  uint64_t offset = 0;
  if (frame.has_location() || !find_line || !absl::SimpleHexAtoi(frame.offset(), &offset))
    return {frame};
  const std::vector<v1::Frame> found = find_line(frame.function(), offset);
  return found.empty() ? std::vector{frame} : found;
}

// The sanitizer lists Python's frames after all of its interpreter's.
void AddLaunchFrames(std::vector<v1::Frame> frames, v1::SanitizerFinding& finding) {
  for (v1::Frame& frame : frames) frame.set_is_python(frame.location().file().ends_with(".py"));
  const auto own = std::ranges::find_if(frames, IsUsersFrame);
  finding.mutable_launch_frames()->Add(own == frames.end() ? frames.begin() : own, frames.end());
}

v1::SanitizerFinding ParseFinding(const Message& message, const LineFinder& find_line) {
  static const LazyRE2 kSeverity = {"^(?:Error|ERROR|Warning|WARN): +"};
  static const LazyRE2 kRace = {
      R"((?:Race reported between|and) (\w+) access at (.*?)( \[\d+ hazards?\])?)"};
  static const LazyRE2 kFrame = {"(at |Device Frame: ?|Host Frame: ?)(.*)"};
  v1::SanitizerFinding finding;
  std::vector<v1::Frame> on_gpu;
  std::vector<v1::Frame> on_cpu;
  std::string title = message.title;
  RE2::Replace(&title, *kSeverity, "");
  std::string kind;
  std::string place;
  if (RE2::FullMatch(title, *kRace, &kind, &place)) {
    title = absl::StrCat("Race on a ", absl::AsciiStrToLower(kind), " of shared memory");
    on_gpu = ParseRacePlace(place, find_line);
  }
  finding.set_title(std::string(absl::StripSuffix(title, ".")));
  for (const std::string& line : message.lines) {
    if (std::string count; RE2::FullMatch(line, *kRace, &kind, &place, &count)) {
      finding.add_details(absl::StrCat("against a ", absl::AsciiStrToLower(kind), " in ",
                                       FormatFrame(UsersFrame(ParseRacePlace(place, find_line))),
                                       count));
    } else if (RE2::FullMatch(line, *kFrame, &kind, &place)) {
      std::vector<v1::Frame>& frames = kind.starts_with("Host") ? on_cpu : on_gpu;
      const v1::Frame frame = ParsePlace(place);
      // Older releases give the innermost frame twice.
      if (frames.empty() || FormatFrame(frames.back()) != FormatFrame(frame))
        frames.push_back(frame);
    } else if (on_cpu.empty() && !line.starts_with("Saved host backtrace")) {
      finding.add_details(line);
    }
  }
  const std::vector<v1::Frame>& frames = on_gpu.empty() ? on_cpu : on_gpu;
  finding.mutable_frames()->Add(frames.begin(), frames.end());
  if (!on_gpu.empty()) AddLaunchFrames(on_cpu, finding);
  const auto users = std::ranges::find_if(
      frames, [](const v1::Frame& frame) { return frame.has_location() && !IsHelper(frame); });
  if (users != frames.end()) *finding.mutable_location() = users->location();
  return finding;
}

class Merger {
 public:
  Merger(const SourceFinder& sources, const LineFinder& find_line)
      : sources_(sources), find_line_(find_line) {}

  void Add(const Message& message) {
    static const LazyRE2 kRoutine = {
        "^(?:COMPUTE-SANITIZER|CUDA-MEMCHECK|No CUDA-MEMCHECK results|Variable environment )|"
        "Target application returned|process didn't terminate|before first instrumented|"
        "No attachable process"};
    static const LazyRE2 kUnprinted = {R"(SUMMARY: (\d+) errors? w\w+ not printed)"};
    // After a kernel's fault, every later call fails with one of these.
    static const LazyRE2 kEcho = {R"(^Program hit \w+ \(error (?:4|59|7[01]\d)\))"};
    static const LazyRE2 kToolFailure = {
        "(?i)^(?:error|fatal)|internal .*error|not supported|features are disabled"};
    static const LazyRE2 kFinding = {"^Program hit|Race reported|hazard detected"};
    const std::string& title = message.title;
    report_.saw_no_cuda |= absl::StrContains(title, "before first instrumented");
    const bool has_place = std::ranges::any_of(
        message.lines, [](const std::string& line) { return line.starts_with("at "); });
    if (std::string count; RE2::PartialMatch(title, *kUnprinted, &count)) {
      report_.notes.push_back("The sanitizer left out " + count + " more errors. Fix these first.");
    } else if (absl::StrContains(title, " SUMMARY: ") || RE2::PartialMatch(title, *kRoutine)) {
      return;
    } else if (has_place || RE2::PartialMatch(title, *kFinding)) {
      if (report_.findings.empty() || !RE2::PartialMatch(title, *kEcho))
        Merge(ParseFinding(message, find_line_));
    } else if (absl::StartsWithIgnoreCase(title, "warn")) {
      if (std::ranges::count(report_.notes, title) == 0) report_.notes.push_back(title);
    } else if (!RE2::PartialMatch(title, *kToolFailure)) {
      // What is not known must not pass.
      Merge(ParseFinding(message, find_line_));
    } else if (report_.failure.empty()) {
      report_.failure = title;
    }
  }

  SanitizerReport Take() {
    const auto lacks_line = [](const v1::SanitizerFinding& finding) {
      return !finding.has_location();
    };
    if (std::ranges::any_of(report_.findings, lacks_line)) {
      report_.notes.emplace_back(
          "A finding has no line. Kernels need -lineinfo or -G for one, and host code -g. A failed "
          "assert prints its own.");
    }
    return std::move(report_);
  }

 private:
  void Merge(v1::SanitizerFinding finding) {
    static const LazyRE2 kAddress = {"0x[[:xdigit:]]+"};
    std::string key = finding.title();
    RE2::GlobalReplace(&key, *kAddress, "");
    if (finding.has_location()) {
      absl::StrAppend(&key, "\n", finding.location().file(), ":", finding.location().line());
    } else if (!finding.frames().empty()) {
      absl::StrAppend(&key, "\n", FormatFrame(finding.frames(0)));
    }
    const auto [place, is_new] = places_.try_emplace(key, report_.findings.size());
    if (is_new) {
      if (const auto excerpt = sources_.Excerpt(finding.location()))
        *finding.mutable_source() = *excerpt;
      report_.findings.push_back(std::move(finding));
    }
    v1::SanitizerFinding& merged = report_.findings[place->second];
    merged.set_count(merged.count() + 1);
  }

  const SourceFinder& sources_;
  const LineFinder& find_line_;
  std::map<std::string, size_t> places_;
  SanitizerReport report_;
};

}  // namespace

SanitizerReport ReadSanitizerLog(absl::string_view log, const SourceFinder& sources,
                                 const LineFinder& find_line) {
  Merger merger(sources, find_line);
  for (const Message& message : SplitMessages(log)) merger.Add(message);
  return merger.Take();
}

}  // namespace jdbg::faults
