#ifndef JDBG_CLIENT_LIB_MI_CHANNEL_H_
#define JDBG_CLIENT_LIB_MI_CHANNEL_H_

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "client/lib/mi/record.h"

namespace jdbg::mi {

// A conversation in MI: sends requests and matches their results. It does no I/O itself.
//
// One thread calls Feed and Close, and the listener runs on it. Any other may make requests, which
// take turns and block until answered. The debugger's ^error is a FailedPrecondition status.
class Channel {
 public:
  using Writer = std::function<void(absl::string_view)>;
  // Gets every record, except text that a request has claimed.
  using Listener = std::function<void(const Record&)>;

  // One that takes up another's conversation must begin above that one's tokens.
  Channel(Writer writer, Listener listener, uint64_t first_token = 1)
      : writer_(std::move(writer)), listener_(std::move(listener)), next_token_(first_token) {}

  void Feed(absl::string_view bytes);
  // Fails every request from now on with `reason`.
  void Close(const absl::Status& reason);

  struct Reply {
    absl::Status status;
    Value results;
    // What the request printed on the console.
    std::string printed;
    // Its warnings.
    std::string logged;
  };
  // Sends the requests in one round trip. Their console and log text is not passed on.
  std::vector<Reply> CallAll(const std::vector<std::string>& requests);
  absl::StatusOr<Value> Call(const std::string& request);
  // Runs a console command for its text.
  absl::StatusOr<std::string> Capture(absl::string_view command);

  // Runs a console command as if typed: its first line, then the rest of a block up to its `end`.
  // Returns when the debugger takes requests again, which after `continue` is at the next stop.
  absl::Status Type(const std::vector<std::string>& lines);
  // Whether Type is under way. The debugger then reads nothing, and only SIGINT reaches it.
  bool is_typing() const;

  // Sends a request out of turn, and ignores its result.
  void Post(const std::string& request) { Write(request + "\n"); }

 private:
  struct Pending {
    bool claims_text = false;
    std::optional<Record> result;
    std::string printed;
    std::string logged;
  };

  void Dispatch(absl::string_view line);
  std::optional<size_t> FindBuriedResult(const Record& record, absl::string_view line) const;
  bool Claim(const Record& record);
  void Write(const std::string& text);
  void Send(std::unique_lock<std::mutex>& lock, const std::string& text);
  Reply Collect(uint64_t token);

  const Writer writer_;
  const Listener listener_;
  // Belongs to the thread that calls Feed.
  std::string partial_line_;

  std::mutex turn_;
  std::mutex write_mutex_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t next_token_;
  std::map<uint64_t, Pending> pending_;
  bool typing_ = false;
  bool wants_line_ = false;
  absl::Status closed_;
};

}  // namespace jdbg::mi

#endif  // JDBG_CLIENT_LIB_MI_CHANNEL_H_
