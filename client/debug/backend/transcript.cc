#include "client/debug/backend/transcript.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/log.h"
#include "base/text.h"
#include "client/lib/mi/channel.h"
#include "client/lib/mi/record.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

// Removes the token from the start of `line`, and returns it.
std::string TakeToken(std::string& line) {
  const size_t length = std::min(line.find_first_not_of("0123456789"), line.size());
  std::string token = line.substr(0, length);
  line.erase(0, length);
  return token;
}

// Folders differ from one machine to the next.
std::string KeyOf(std::string request) {
  static const LazyRE2 kFolder = {R"((\\")(?:[^"]*/)|( )/\S*/)", RE2::Latin1};
  RE2::GlobalReplace(&request, *kFolder, R"(\1\2)");
  return mi::MaskRequest(std::move(request));
}

}  // namespace

absl::StatusOr<Transcript> Transcript::Parse(absl::string_view log) {
  static const LazyRE2 kEntry = {R"(\d\S+Z (\d+) (\S+) ?(.*))", RE2::Latin1};
  Transcript transcript;
  std::string process;
  // The last line may have been cut short.
  for (const std::string& line : SplitLines(log.substr(0, log.rfind('\n') + 1))) {
    std::string pid;
    std::string topic;
    std::string text;
    if (!RE2::FullMatch(line, *kEntry, &pid, &topic, &text)) continue;
    if (const auto subject = topic == kLogSession ? Subject::Parse(text) : std::nullopt) {
      transcript = {};
      transcript.subject_ = *subject;
      process = pid;
    } else if (pid == process) {
      transcript.Add(topic, text);
    }
  }
  if (transcript.exchanges_.empty()) {
    return absl::InvalidArgumentError(
        "it holds no debug session\nWrite one with JDBG_LOG=FILE jdbg debug PROGRAM.");
  }
  return transcript;
}

void Transcript::Add(absl::string_view topic, const std::string& text) {
  if (topic == kLogCommand) commands_.push_back(text);
  std::string rest = text;
  const std::string token = TakeToken(rest);
  // The lines of a block have no token, and need no answer.
  if (topic == kLogToDebugger && !token.empty() && rest.starts_with('-'))
    exchanges_.push_back({.token = token, .key = KeyOf(rest)});
  if (topic != kLogFromDebugger || exchanges_.empty()) return;
  // The debugger answers in order. What it says while nothing is open follows the last request.
  const auto answered = std::find_if(
      exchanges_.begin() + static_cast<ptrdiff_t>(open_), exchanges_.end(),
      [&](const Exchange& one) { return one.token == token && rest.starts_with('^'); });
  Exchange& owner =
      answered != exchanges_.end() ? *answered : exchanges_[std::min(open_, exchanges_.size() - 1)];
  if (answered != exchanges_.end()) open_ = answered - exchanges_.begin() + 1;
  owner.output.push_back(text);
  owner.has_move |=
      rest.starts_with("*running") || rest.starts_with("*stopped") || rest.starts_with("^running");
}

const Transcript::Exchange* Transcript::Find(const std::string& key) {
  for (size_t i = next_; i < exchanges_.size(); ++i) {
    if (exchanges_[i].key == key) {
      next_ = i + 1;
      return &exchanges_[i];
    }
    if (exchanges_[i].has_move) break;
  }
  for (size_t i = next_; i > 0 && !exchanges_[i - 1].has_move; --i) {
    if (exchanges_[i - 1].key == key) return &exchanges_[i - 1];
  }
  return nullptr;
}

std::string Transcript::Answer(const std::string& line) {
  std::string request = line;
  const std::string token = TakeToken(request);
  if (token.empty() || !request.starts_with('-')) return "";
  const Exchange* const exchange = Find(KeyOf(request));
  if (exchange == nullptr) {
    return absl::StrCat(token, "^error,msg=", mi::Quote("The log has no answer to " + request),
                        "\n");
  }
  logged_token_ = exchange->token;
  tokens_[exchange->token] = token;
  std::string answer;
  bool has_result = false;
  for (std::string rest : exchange->output) {
    const std::string logged = TakeToken(rest);
    const bool is_result = rest.starts_with('^') && tokens_.contains(logged);
    is_running_ = rest.starts_with("^running") || rest.starts_with("*running") ||
                  (is_running_ && !rest.starts_with("*stopped"));
    has_result |= is_result && logged == exchange->token;
    absl::StrAppend(&answer, is_result ? tokens_.at(logged) : logged, rest, "\n");
  }
  lacks_result_ = !has_result;
  if (!has_result && !is_stuck())
    absl::StrAppend(&answer, token, "^error,msg=\"The log has no result of that.\"\n");
  return answer;
}

}  // namespace jdbg::debug
