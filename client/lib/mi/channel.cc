#include "client/lib/mi/channel.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/log.h"
#include "base/probe_names.h"
#include "base/status.h"
#include "client/lib/mi/parser.h"
#include "re2/re2.h"

namespace jdbg::mi {
namespace {

// Any request would do. Its answer shows that the debugger is reading again.
constexpr const char* kBarrier = "-list-features";
// Enough to keep the debugger busy over a slow link, and few enough to finish soon after a
// cancellation.
constexpr size_t kMaxRequestsInFlight = 256;
// SIGINT is for a request that hangs. Sent to a debugger that has just finished, it would hit the
// next request instead.
constexpr absl::Duration kTimeBeforeInterrupt = absl::Milliseconds(200);
constexpr absl::Duration kTimeAfterInterrupt = absl::Milliseconds(600);
// One may find the debugger between two requests, or a later request may hang too.
constexpr int kMaxInterrupts = 3;

void LogFromDebugger(const std::string& line) {
  // As `show environment` prints one. The board's own secrets are known from nowhere else.
  static const LazyRE2 kVariable = {R"re(~"(\w+)(?:=| = )(.+?)(?:\\n)?")re", RE2::Latin1};
  std::string name;
  std::string value;
  if (RE2::FullMatch(line, *kVariable, &name, &value) && name == absl::AsciiStrToUpper(name))
    HideFromLog(Environment{{name, value}});
  if (!line.starts_with("(gdb)")) Log(kLogFromDebugger, line);
}

// Within a block, the debugger asks for each line with ">", indented by the depth.
bool IsLinePrompt(const Record& record) {
  return record.kind == Record::Kind::kConsole &&
         absl::StripLeadingAsciiWhitespace(record.text) == ">";
}

}  // namespace

std::string MaskRequest(std::string request) {
  static const LazyRE2 kPrivate = {
      R"((?m)^((?:\d*-interpreter-exec console ")?\s*(?:set\s+(?:args|exec-wrapper|env\w*\s+\w+)|python exec\(__import__)).*$)",
      RE2::Latin1};
  RE2::GlobalReplace(&request, *kPrivate, R"(\1 ***)");
  return request;
}

void Channel::Feed(absl::string_view bytes) {
  for (size_t end = 0; (end = bytes.find('\n')) != absl::string_view::npos;
       bytes.remove_prefix(end + 1)) {
    partial_line_.append(bytes.data(), end);
    if (IsLogging()) LogFromDebugger(partial_line_);
    absl::StrReplaceAll({{kProbedLineSuffix, ""}}, &partial_line_);
    Dispatch(std::exchange(partial_line_, ""));
  }
  partial_line_.append(bytes.data(), bytes.size());
}

void Channel::Dispatch(absl::string_view line) {
  const Record record = ParseLine(line);
  if (const std::optional<size_t> start = FindBuriedResult(record, line)) {
    listener_({.kind = Record::Kind::kRaw, .text = absl::StrCat(line.substr(0, *start), "\n")});
    return Dispatch(line.substr(*start));
  }
  if (Claim(record)) return;
  listener_(record);
  const auto pending = pending_.find(record.token.value_or(0));
  if (record.kind != Record::Kind::kResult || pending == pending_.end()) return;
  // The debugger answers in order. So SIGINT has made it drop any earlier request that is open.
  for (auto earlier = pending_.begin(); earlier != pending; ++earlier) {
    if (!earlier->second.result) earlier->second.result = ParseLine(R"(^error,msg="Quit")");
  }
  // A user-defined command can answer ^running, and fail later.
  if (!pending->second.result || record.name == "error") pending->second.result = record;
  std::erase_if(pending_,
                [](const auto& entry) { return entry.second.is_abandoned && entry.second.result; });
}

// A child of the debugger that ends its output without a newline runs into the next result.
std::optional<size_t> Channel::FindBuriedResult(const Record& record,
                                                absl::string_view line) const {
  const bool is_stray =
      record.kind == Record::Kind::kRaw || (record.token && !pending_.contains(*record.token));
  if (!is_stray) return std::nullopt;
  for (const auto& [token, pending] : pending_) {
    const size_t start = line.find(absl::StrCat(token, "^"), 1);
    if (start != absl::string_view::npos &&
        ParseLine(line.substr(start)).kind == Record::Kind::kResult) {
      return start;
    }
  }
  return std::nullopt;
}

bool Channel::Claim(const Record& record) {
  const auto current =
      std::ranges::find_if(pending_, [](const auto& entry) { return !entry.second.result; });
  if (current == pending_.end()) return false;
  Pending& pending = current->second;
  if (pending.is_typed && !pending.is_barrier && IsLinePrompt(record)) {
    wants_line_ = true;
    return true;
  }
  if (!pending.claims_text) return false;
  if (record.kind == Record::Kind::kConsole) pending.printed += record.text;
  if (record.kind == Record::Kind::kLog) pending.logged += record.text;
  return record.kind == Record::Kind::kConsole || record.kind == Record::Kind::kLog;
}

uint64_t Channel::Add(const std::string& request, Pending pending, std::string& lines) {
  absl::StrAppend(&lines, next_token_, request, "\n");
  pending_[next_token_] = std::move(pending);
  return next_token_++;
}

uint64_t Channel::Send(const std::string& request, Pending pending) {
  std::string line;
  const uint64_t token = Add(request, std::move(pending), line);
  Write(line);
  return token;
}

void Channel::Write(const std::string& lines) {
  if (IsLogging()) Log(kLogToDebugger, MaskRequest(lines));
  transport_.Write(lines);
}

void Channel::Post(const std::string& request, Text text) {
  Send(request, {.claims_text = text == Text::kDropped, .is_abandoned = true});
}

Channel::Reply Channel::Collect(uint64_t token, const absl::Status& failure) {
  if (!IsAnswered(token)) {
    pending_.at(token).is_abandoned = true;
    return {.status = failure};
  }
  Pending pending = std::move(pending_.extract(token).mapped());
  if (pending.result->name == "error") {
    static const LazyRE2 kFromPython = {R"(Python Exception <class 'gdb\.\w+'>:? (.+))",
                                        RE2::Latin1};
    std::string message = pending.result->results["msg"].text;
    // gdb only logs the cause.
    if (absl::StrContains(message, "Python"))
      RE2::PartialMatch(pending.logged, *kFromPython, &message);
    return {.status = absl::FailedPreconditionError(message)};
  }
  return {.results = std::move(pending.result->results),
          .printed = std::move(pending.printed),
          .logged = std::move(pending.logged)};
}

void Channel::FinishCancelled(uint64_t last_token) {
  const auto is_answered = [&] { return IsAnswered(last_token); };
  const auto count_open = [this] {
    return std::ranges::count_if(pending_, [](const auto& entry) { return !entry.second.result; });
  };
  for (int interrupts = 0; interrupts < kMaxInterrupts;) {
    const auto open = count_open();
    if (!absl::IsDeadlineExceeded(transport_.WaitUntil(is_answered, kTimeBeforeInterrupt))) return;
    if (count_open() != open) continue;
    transport_.Interrupt();
    ++interrupts;
    transport_.WaitUntil([&] { return count_open() != open; }, kTimeAfterInterrupt).IgnoreError();
  }
}

std::vector<Channel::Reply> Channel::CallAll(const std::vector<std::string>& requests) {
  std::vector<uint64_t> tokens;
  absl::Status status = transport_.CheckMaySend();
  for (size_t answered = 0; status.ok() && answered < requests.size(); ++answered) {
    if (tokens.size() < requests.size() && tokens.size() - answered <= kMaxRequestsInFlight / 2) {
      std::string lines;
      while (tokens.size() < std::min(requests.size(), answered + kMaxRequestsInFlight))
        tokens.push_back(Add(requests[tokens.size()], {.claims_text = true}, lines));
      Write(lines);
    }
    status = transport_.WaitUntil(
        [&] { return IsAnswered(tokens[answered]) || !transport_.CheckMaySend().ok(); },
        absl::InfiniteDuration());
    if (!IsAnswered(tokens[answered])) status.Update(transport_.CheckMaySend());
  }
  if (!status.ok() && !tokens.empty()) FinishCancelled(tokens.back());
  std::vector<Reply> replies;
  replies.reserve(requests.size());
  for (const uint64_t token : tokens) replies.push_back(Collect(token, status));
  if (!status.ok()) replies.assign(requests.size(), {.status = status});
  return replies;
}

absl::StatusOr<Value> Channel::Call(const std::string& request) {
  Reply reply = std::move(CallAll({request}).front());
  RETURN_IF_ERROR(reply.status);
  return std::move(reply.results);
}

absl::StatusOr<std::string> Channel::Capture(absl::string_view command) {
  Reply reply = std::move(CallAll({ConsoleRequest(command)}).front());
  RETURN_IF_ERROR(reply.status);
  return std::move(reply.printed);
}

absl::Status Channel::Sync(absl::Duration timeout) {
  const uint64_t token = Send(kBarrier, {});
  return Collect(token, transport_.WaitUntil([&] { return IsAnswered(token); }, timeout)).status;
}

absl::Status Channel::Type(const std::vector<std::string>& lines) {
  const auto has_break = [](const std::string& line) { return absl::StrContains(line, '\n'); };
  if (lines.empty() || std::any_of(lines.begin() + 1, lines.end(), has_break)) {
    return absl::InvalidArgumentError("a block must be given one line at a time");
  }
  RETURN_IF_ERROR(transport_.CheckMaySend());
  wants_line_ = false;
  const uint64_t token = Send(ConsoleRequest(lines.front()), {.is_typed = true});
  absl::Status waited;
  for (size_t next = 1;; ++next) {
    waited = transport_.WaitUntil([&] { return IsAnswered(token) || wants_line_; },
                                  absl::InfiniteDuration());
    if (!waited.ok() || IsAnswered(token)) break;
    wants_line_ = false;
    // Out of lines, the block must still be closed, or it would swallow every later request.
    Write((next < lines.size() ? lines[next] : "end") + "\n");
  }
  // Nothing marks the end of a command that has resumed the program: it may do so many times.
  if (const std::optional<Record>& result = pending_.at(token).result;
      result && result->name == "running") {
    const uint64_t barrier = Send(kBarrier, {.is_typed = true, .is_barrier = true});
    waited = transport_.WaitUntil([&] { return IsAnswered(barrier); }, absl::InfiniteDuration());
    Collect(barrier, waited);
  }
  absl::Status status = Collect(token, waited).status;
  status.Update(waited);
  return status;
}

bool Channel::is_typing() const {
  return std::ranges::any_of(
      pending_, [](const auto& entry) { return entry.second.is_typed && !entry.second.result; });
}

bool Channel::awaits_answer() const {
  return std::ranges::any_of(
      pending_, [](const auto& entry) { return !entry.second.result && !entry.second.is_barrier; });
}

}  // namespace jdbg::mi
