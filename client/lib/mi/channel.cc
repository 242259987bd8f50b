#include "client/lib/mi/channel.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/lib/mi/parser.h"

namespace jdbg::mi {
namespace {

// Any request would do. Its answer shows that the debugger is reading again.
constexpr const char* kBarrier = "-list-features";

// Within a block, the debugger asks for each line with ">", indented by the depth.
bool IsLinePrompt(const Record& record) {
  return record.kind == Record::Kind::kConsole &&
         absl::StripLeadingAsciiWhitespace(record.text) == ">";
}

}  // namespace

void Channel::Feed(absl::string_view bytes) {
  for (size_t end = 0; (end = bytes.find('\n')) != absl::string_view::npos;
       bytes.remove_prefix(end + 1)) {
    partial_line_.append(bytes.data(), end);
    Dispatch(std::exchange(partial_line_, ""));
  }
  partial_line_.append(bytes.data(), bytes.size());
}

void Channel::Dispatch(absl::string_view line) {
  const Record record = ParseLine(line);
  std::unique_lock lock(mutex_);
  if (const std::optional<size_t> start = FindBuriedResult(record, line)) {
    lock.unlock();
    listener_({.kind = Record::Kind::kRaw, .text = absl::StrCat(line.substr(0, *start), "\n")});
    return Dispatch(line.substr(*start));
  }
  if (Claim(record)) return;

  // The listener goes first, so that a request returns only after its effects have been seen.
  lock.unlock();
  listener_(record);
  lock.lock();
  const auto pending = pending_.find(record.token.value_or(0));
  if (record.kind != Record::Kind::kResult || pending == pending_.end()) return;
  // A user-defined command can answer ^running, and fail later.
  if (!pending->second.result || record.name == "error") pending->second.result = record;
  changed_.notify_all();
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
  const auto current = std::find_if(pending_.begin(), pending_.end(),
                                    [](const auto& entry) { return !entry.second.result; });
  if (current == pending_.end()) return false;
  if (typing_ && IsLinePrompt(record) && current == pending_.begin()) {
    wants_line_ = true;
    changed_.notify_all();
    return true;
  }
  if (!current->second.claims_text) return false;
  if (record.kind == Record::Kind::kConsole) current->second.printed += record.text;
  if (record.kind == Record::Kind::kLog) current->second.logged += record.text;
  return record.kind == Record::Kind::kConsole || record.kind == Record::Kind::kLog;
}

void Channel::Close(const absl::Status& reason) {
  const std::lock_guard lock(mutex_);
  closed_ = reason;
  changed_.notify_all();
}

// The writer may wait for the far end, which may be waiting for Feed.
void Channel::Send(std::unique_lock<std::mutex>& lock, const std::string& text) {
  lock.unlock();
  Write(text);
  lock.lock();
}

void Channel::Write(const std::string& text) {
  const std::lock_guard lock(write_mutex_);
  writer_(text);
}

Channel::Reply Channel::Collect(uint64_t token) {
  Pending pending = std::move(pending_.extract(token).mapped());
  if (!pending.result) return {.status = closed_};
  if (pending.result->name == "error") {
    return {.status = absl::FailedPreconditionError(pending.result->results["msg"].text)};
  }
  return {.results = std::move(pending.result->results),
          .printed = std::move(pending.printed),
          .logged = std::move(pending.logged)};
}

std::vector<Channel::Reply> Channel::CallAll(const std::vector<std::string>& requests) {
  const std::lock_guard turn(turn_);
  std::unique_lock lock(mutex_);
  const uint64_t first = next_token_;
  std::string text;
  for (const std::string& request : requests) {
    pending_[next_token_].claims_text = true;
    absl::StrAppend(&text, next_token_++, request, "\n");
  }
  Send(lock, text);
  std::vector<Reply> replies;
  for (uint64_t token = first; token < next_token_; ++token) {
    changed_.wait(lock, [&] { return pending_[token].result || !closed_.ok(); });
    replies.push_back(Collect(token));
  }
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

absl::Status Channel::Type(const std::vector<std::string>& lines) {
  const auto has_break = [](const std::string& line) { return absl::StrContains(line, '\n'); };
  if (lines.empty() || std::any_of(lines.begin() + 1, lines.end(), has_break)) {
    return absl::InvalidArgumentError("a block must be given one line at a time");
  }
  const std::lock_guard turn(turn_);
  std::unique_lock lock(mutex_);
  typing_ = true;
  wants_line_ = false;
  const uint64_t token = next_token_++;
  const Pending& command = pending_[token];
  Send(lock, absl::StrCat(token, ConsoleRequest(lines.front()), "\n"));
  for (size_t next = 1;; ++next) {
    changed_.wait(lock, [&] { return command.result || wants_line_ || !closed_.ok(); });
    if (command.result || !closed_.ok()) break;
    wants_line_ = false;
    // Out of lines, the block must still be closed, or it would swallow every later request.
    Send(lock, (next < lines.size() ? lines[next] : "end") + "\n");
  }
  absl::Status barrier_status;
  // Nothing marks the end of a command that has resumed the program: it may do so many times.
  if (command.result && command.result->name == "running") {
    const uint64_t barrier_token = next_token_++;
    const Pending& barrier = pending_[barrier_token];
    Send(lock, absl::StrCat(barrier_token, kBarrier, "\n"));
    changed_.wait(lock, [&] { return barrier.result || !closed_.ok(); });
    if (!barrier.result) barrier_status = closed_;
    pending_.erase(barrier_token);
  }
  typing_ = false;
  absl::Status status = Collect(token).status;
  status.Update(barrier_status);
  return status;
}

bool Channel::is_typing() const {
  const std::lock_guard lock(mutex_);
  return typing_;
}

}  // namespace jdbg::mi
