#include "client/debug/control/text_filter.h"

#include <re2/re2.h>

#include <algorithm>
#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "client/debug/inspect/decode.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

// Latin-1 makes the patterns match bytes, whatever a file name's encoding.
const LazyRE2 kUnopened = {R"((?:(0x[0-9a-f]+)\t)?(\d+)\tin (.+)\n)", RE2::Latin1};
const LazyRE2 kUnopenedWarning = {R"((?:warning: )?(\d+)\t(.+): [A-Z][a-z ]+\.?\n)", RE2::Latin1};
const LazyRE2 kOpened = {R"((?:(0x[0-9a-f]+)\t)?(\d+)\t.*\n)", RE2::Latin1};
const LazyRE2 kAnnouncement = {R"(.*\) at (.+):(\d+)\n)", RE2::Latin1};

// In `info cuda kernels`, a live cuda-gdb writes the arguments in MI:
// f(,args=[{name="n",value="4"}]).
std::string FixKernelArguments(std::string line) {
  static const LazyRE2 kList = {R"(\(,args=\[(.*)\]\))", RE2::Latin1};
  static const LazyRE2 kArgument = {R"re(\{name="([^"]*)",value="((?:\\.|[^"\\])*)"\})re",
                                    RE2::Latin1};
  if (RE2::Replace(&line, *kList, R"((\1))")) {
    RE2::GlobalReplace(&line, "\\},\\{name=", "}, {name=");
    RE2::GlobalReplace(&line, *kArgument, R"(\1=\2)");
  }
  return line;
}

}  // namespace

void TextFilter::Add(const mi::Record& record, bool is_awaited) {
  using Kind = mi::Record::Kind;
  if (record.kind == Kind::kLog) return AddLog(record.text, is_awaited);
  if (record.Is(Kind::kResult, "error")) {
    absl::string_view logged = absl::StripTrailingAsciiWhitespace(held_log_);
    if (absl::ConsumeSuffix(&logged, absl::StripAsciiWhitespace(record.results["msg"].text)))
      held_log_.resize(logged.size());
  }
  if (record.kind == Kind::kConsole || record.kind == Kind::kTarget || record.kind == Kind::kRaw) {
    FlushLog();
    partial_line_ += record.text;
    size_t start = 0;
    for (size_t end = 0; (end = partial_line_.find('\n', start)) != std::string::npos;
         start = end + 1) {
      EmitConsoleLine(partial_line_.substr(start, end + 1 - start));
    }
    partial_line_.erase(0, start);
    return;
  }
  Flush();
  if (record.kind == Kind::kExec) is_running_ = record.name == "running";
  if (const auto location = DecodeLocation(record.results["frame"]);
      location && record.kind != Kind::kResult) {
    current_file_ = location->file;
  }
}

void TextFilter::EmitConsoleLine(const std::string& line) {
  const int announced = std::exchange(announced_line_, 0);
  SourceLine source;
  SourceLocation& location = source.location;
  if (RE2::FullMatch(line, *kUnopened, &source.address, &location.line, &location.file)) {
    return listener_(source);
  }
  if (distrusts_board_source_) {
    // Without an announcement, a step has stayed within its function.
    if (RE2::FullMatch(line, *kOpened, &source.address, &location.line) && !current_file_.empty() &&
        (is_running_ || location.line == announced)) {
      location.file = current_file_;
      return listener_(source);
    }
    RE2::FullMatch(line, *kAnnouncement, &current_file_, &announced_line_);
  }
  listener_(DebuggerText{FixKernelArguments(line)});
}

void TextFilter::AddLog(const std::string& text, bool is_awaited) {
  // It comes in the middle of a value, which is shown all the same.
  if (text.starts_with("warning: RTTI symbol not found for class")) return;
  SourceLine source;
  const bool is_source =
      RE2::FullMatch(text, *kUnopenedWarning, &source.location.line, &source.location.file);
  if (is_source || !partial_line_.empty()) Flush();
  if (is_source) return listener_(source);
  held_log_ += text;
  if (!is_awaited || is_running_) FlushLog();
}

void TextFilter::FlushLog() {
  for (std::string rest = std::exchange(held_log_, ""); !rest.empty();) {
    const size_t size = std::min(rest.find('\n'), rest.size() - 1) + 1;
    listener_(DebuggerText{rest.substr(0, size), /*is_warning=*/true});
    rest.erase(0, size);
  }
}

void TextFilter::Flush() {
  FlushLog();
  if (!partial_line_.empty()) listener_(DebuggerText{std::exchange(partial_line_, "")});
}

}  // namespace jdbg::debug
