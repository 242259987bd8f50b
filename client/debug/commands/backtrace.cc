#include "client/debug/commands/backtrace.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/inspect/decode.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

// Fewer would save no more than a line.
constexpr int kMinFolded = 3;

struct FrameLine {
  std::string text;
  int level = 0;
  bool is_users = false;
  bool has_name = false;
  std::string library;
};

std::optional<FrameLine> ParseFrameLine(const std::string& text) {
  static const LazyRE2 kStart = {R"(^#(\d+)\s+(?:0x[0-9a-f]+ in )?(\?\?)?)"};
  static const LazyRE2 kSource = {R"(.*\) at (.+):\d+)", RE2::Latin1};
  static const LazyRE2 kLibrary = {R"(.*\) from (?:.*/)?(.+))", RE2::Latin1};
  FrameLine frame{text};
  std::string marks;
  if (!RE2::PartialMatch(text, *kStart, &frame.level, &marks)) return std::nullopt;
  frame.has_name = marks.empty();
  RE2::FullMatch(text, *kLibrary, &frame.library);
  if (SourceLocation source; RE2::FullMatch(text, *kSource, &source.file))
    frame.is_users = IsUsersFrame({.source = source});
  return frame;
}

std::string DescribeFolded(const std::vector<FrameLine>::const_iterator first,
                           const std::vector<FrameLine>::const_iterator end) {
  std::vector<std::string> libraries;
  for (auto frame = first; frame != end; ++frame) {
    if (!frame->library.empty() && std::ranges::count(libraries, frame->library) == 0)
      libraries.push_back(frame->library);
  }
  return absl::StrCat("#", first->level, "-#", end[-1].level, "  ", end - first, " library frames",
                      libraries.empty() ? "" : " in ", absl::StrJoin(libraries, ", "),
                      " (`bt -no-filters` shows them)\n");
}

std::string FoldStack(const std::vector<FrameLine>& frames) {
  const bool has_users = std::ranges::any_of(frames, &FrameLine::is_users);
  const auto stays = [&](const FrameLine& frame) {
    // The program's own functions may have no lines.
    const bool is_programs =
        frame.has_name && frame.library.empty() && frame.text.ends_with(')') &&
        !RE2::PartialMatch(frame.text, R"( in (?:__cudart|libcudart_static|std::))");
    // So has a stripped one no names.
    return frame.is_users || is_programs ||
           (!has_users && (frame.has_name || frame.library.empty()));
  };
  std::string text;
  for (auto first = frames.begin(); first != frames.end();) {
    auto end = std::find_if(first, frames.end(), stays);
    if (end != first && end != frames.end() && end->is_users) --end;
    if (end - first >= kMinFolded) {
      text += DescribeFolded(first, end);
      first = end;
    } else {
      absl::StrAppend(&text, first++->text, "\n");
    }
  }
  return text;
}

}  // namespace

bool IsPlainBacktrace(const std::string& line) {
  static const LazyRE2 kForm = {
      R"(\s*(?:t(?:hread)?\s+a(?:pply)?\s+all\s+)?(?:bt|backtrace|where)\s*)"};
  return RE2::FullMatch(line, *kForm);
}

absl::Status ShowFoldedBacktrace(Core& core, const std::string& line) {
  const mi::Channel::Reply reply = core.channel().CallAll({mi::ConsoleRequest(line)}).front();
  // Typed, it shows the frames that come before the failure.
  if (absl::IsFailedPrecondition(reply.status)) return core.channel().Type({line});
  RETURN_IF_ERROR(reply.status);
  for (const std::string& one : SplitLines(FoldBacktrace(reply.printed)))
    core.output().Add(DebuggerText{one + "\n"});
  for (const std::string& one : SplitLines(reply.logged))
    core.output().Add(DebuggerText{one + "\n", /*is_warning=*/true});
  return absl::OkStatus();
}

std::string FoldBacktrace(const std::string& text) {
  std::string folded;
  std::vector<FrameLine> frames;
  for (const std::string& line : SplitLines(text)) {
    if (std::optional<FrameLine> frame = ParseFrameLine(line)) {
      frames.push_back(*std::move(frame));
    } else {
      absl::StrAppend(&folded, FoldStack(std::exchange(frames, {})), line, "\n");
    }
  }
  return folded + FoldStack(frames);
}

}  // namespace jdbg::debug
