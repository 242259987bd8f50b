#ifndef JDBG_CLIENT_LIB_MI_CHANNEL_H_
#define JDBG_CLIENT_LIB_MI_CHANNEL_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "client/lib/mi/record.h"

namespace jdbg::mi {

// How a channel reaches its debugger.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual void Write(absl::string_view lines) = 0;
  // Sends the debugger SIGINT.
  virtual void Interrupt() = 0;
  // Feeds the channel until `is_done`. It fails after `timeout`, or when the session is over.
  virtual absl::Status WaitUntil(const std::function<bool()>& is_done, absl::Duration timeout) = 0;
  // Not OK if no request may be sent: the session is over, or its operation has been cancelled.
  virtual absl::Status CheckMaySend() const = 0;
};

// A conversation in MI: sends requests, matches their results, and logs both. The debugger's
// ^error is a FailedPrecondition status. For one thread.
class Channel {
 public:
  // Gets every record, except text that a request has claimed. It may call only Post.
  using Listener = std::function<void(const Record&)>;

  // To go on with another channel's conversation, begin above that one's tokens.
  Channel(Transport& transport, Listener listener, uint64_t first_token = 1)
      : transport_(transport), listener_(std::move(listener)), next_token_(first_token) {}

  void Feed(absl::string_view bytes);

  struct Reply {
    absl::Status status;
    Value results;
    // What the request printed on the console.
    std::string printed;
    // Its warnings.
    std::string logged;
  };
  // Sends the requests without waiting for each answer. Their console and log text is not passed
  // on. A cancellation sends no more of them, and interrupts one that takes long.
  std::vector<Reply> CallAll(const std::vector<std::string>& requests);
  absl::StatusOr<Value> Call(const std::string& request);
  // Runs a console command for its text.
  absl::StatusOr<std::string> Capture(absl::string_view command);

  // Runs a console command as if typed: its first line, then the rest of a block up to its `end`.
  // Returns when the debugger takes requests again, which after `continue` is at the next stop.
  absl::Status Type(const std::vector<std::string>& lines);
  // Returns once the debugger has sent all that it had to say.
  absl::Status Sync(absl::Duration timeout = absl::InfiniteDuration());

  enum class Text { kDropped, kPassedOn };
  // Sends a request even after a cancellation, and does not wait for its result.
  void Post(const std::string& request, Text text = Text::kDropped);

  // A typed command is under way. The debugger then reads nothing, and only SIGINT reaches it.
  bool is_typing() const;
  // An answer is due that does not depend on the program's next stop.
  bool awaits_answer() const;
  absl::Status CheckMaySend() const { return transport_.CheckMaySend(); }
  // Changes with each request.
  uint64_t next_token() const { return next_token_; }

 private:
  struct Pending {
    bool claims_text = false;
    bool is_typed = false;
    bool is_barrier = false;
    // Nobody waits for it.
    bool is_abandoned = false;
    std::optional<Record> result;
    std::string printed;
    std::string logged;
  };

  void Dispatch(absl::string_view line);
  std::optional<size_t> FindBuriedResult(const Record& record, absl::string_view line) const;
  bool Claim(const Record& record);
  // Appends the request's line to `lines`, and returns its token.
  uint64_t Add(const std::string& request, Pending pending, std::string& lines);
  uint64_t Send(const std::string& request, Pending pending);
  void Write(const std::string& lines);
  bool IsAnswered(uint64_t token) const { return pending_.at(token).result.has_value(); }
  void FinishCancelled(uint64_t last_token);
  // Without a result, the request is abandoned, and fails with `failure`.
  Reply Collect(uint64_t token, const absl::Status& failure);

  Transport& transport_;
  const Listener listener_;
  std::string partial_line_;
  uint64_t next_token_;
  std::map<uint64_t, Pending> pending_;
  bool wants_line_ = false;
};

// The request as the log has it: without the program's arguments, the values of its variables, or
// the text of the printers.
std::string MaskRequest(std::string request);

}  // namespace jdbg::mi

#endif  // JDBG_CLIENT_LIB_MI_CHANNEL_H_
