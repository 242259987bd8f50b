#include "client/debug/inspect/queries.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "client/debug/inspect/decode.h"
#include "client/debug/inspect/variables.h"
#include "re2/re2.h"

namespace jdbg::debug {

absl::StatusOr<std::vector<Frame>> Backtrace(mi::Channel& channel, int max_frames) {
  ASSIGN_OR_RETURN(const mi::Value results,
                   channel.Call(absl::StrCat("-stack-list-frames 0 ", max_frames - 1)));
  return DecodeStack(results);
}

absl::StatusOr<std::string> EvaluateToText(mi::Channel& channel, const std::string& expression) {
  ASSIGN_OR_RETURN(const mi::Value results, channel.Call(mi::EvaluationRequest(expression)));
  return CleanValue(FollowReference(channel, expression, results["value"].text));
}

absl::StatusOr<SourceLocation> Locate(mi::Channel& channel, const std::string& location) {
  ASSIGN_OR_RETURN(const std::string text, channel.Capture("info line " + location));
  static const LazyRE2 kLine = {
      R"re(Line (?:number )?(\d+) (?:of|is out of range for) "(.+)"[ .])re", RE2::Latin1};
  SourceLocation found;
  if (RE2::PartialMatch(text, *kLine, &found.line, &found.file)) return found;
  return absl::FailedPreconditionError(absl::StripAsciiWhitespace(text));
}

std::string NameSharedVariable(mi::Channel& channel, const std::string& expression,
                               const absl::Status& failure) {
  static const LazyRE2 kNoSymbol = {R"re(^No symbol "(\w+)" in current context)re"};
  std::string name;
  if (!RE2::PartialMatch(std::string(failure.message()), *kNoSymbol, &name)) return "";
  const mi::Value frame = channel.Call("-stack-info-frame").value_or(mi::Value())["frame"];
  const std::optional<SourceLocation> place = DecodeLocation(frame);
  if (!place || !RE2::PartialMatch(place->file, R"(\.(?:cuh?|h|hpp)$)")) return "";
  const std::string function = frame["func"].text.substr(0, frame["func"].text.find("<<<"));
  const RE2 declared(absl::StrCat(R"(@shared [^\n]*[ *]()", RE2::QuoteMeta(function),
                                  R"((?:\([^\n]*\))?::)", name, R"()[\[;])"),
                     RE2::Latin1);
  std::string whole;
  if (!RE2::PartialMatch(channel.Capture("info variables ::" + name + "$").value_or(""), declared,
                         &whole))
    return "";
  std::string named = expression;
  const int count = RE2::GlobalReplace(&named, absl::StrCat(R"((^|[^\w.>:']))", name, R"(\b)"),
                                       "\\1'" + whole + "'");
  return count == 0 ? "" : named;
}

absl::StatusOr<bool> HasRunningThread(mi::Channel& channel) {
  ASSIGN_OR_RETURN(const mi::Value info, channel.Call("-thread-info"));
  return std::ranges::any_of(info["threads"].items, [](const mi::Value& thread) {
    return thread["state"].text == "running";
  });
}

bool IsInsideCall(mi::Channel& channel) {
  return absl::StrContains(channel.Capture("maintenance print dummy-frames").value_or(""), "id={");
}

absl::Status AbandonCall(mi::Channel& channel) {
  constexpr int kFramesSearched = 1000;
  ASSIGN_OR_RETURN(const std::vector<Frame> frames, Backtrace(channel, kFramesSearched));
  const auto call = std::ranges::find(frames, "<function called from gdb>", &Frame::function);
  if (call == frames.begin() || call == frames.end())
    return absl::NotFoundError("The program is stopped inside the call.");
  RETURN_IF_ERROR(
      channel.Call(absl::StrCat("-stack-select-frame ", call - frames.begin() - 1)).status());
  // Returning into the debugger's own frame pops that too, and restores the registers.
  return channel.Capture("return").status();
}

}  // namespace jdbg::debug
