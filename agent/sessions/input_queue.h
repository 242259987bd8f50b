#ifndef JDBG_AGENT_SESSIONS_INPUT_QUEUE_H_
#define JDBG_AGENT_SESSIONS_INPUT_QUEUE_H_

#include <optional>
#include <string>
#include <utility>

#include "base/fd.h"
#include "jdbg/v1/sessions.pb.h"

namespace jdbg::agent {

// One input stream of a session, from when it arrives until the process takes it.
class InputQueue {
 public:
  // `fd` is a pipe or a terminal's master side, and must not block.
  explicit InputQueue(Fd fd) : fd_(std::move(fd)) {}

  int fd() const { return fd_.get(); }
  uint64_t received() const { return received_; }
  uint64_t taken() const { return received_ - pending_.size(); }
  bool has_pending() const { return !pending_.empty(); }

  absl::Status Add(const v1::Chunk& chunk);

  // Writes as much as fits. What a process will never read is dropped.
  void Flush();

  // Returns what is still pending, as if the process had taken it.
  std::string TakePending() { return std::exchange(pending_, ""); }

  // The offset to acknowledge, when enough has been taken since the last time.
  std::optional<uint64_t> TakeAcknowledgement();

 private:
  Fd fd_;
  std::string pending_;
  uint64_t received_ = 0;
  uint64_t acknowledged_ = 0;
  bool ended_ = false;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_INPUT_QUEUE_H_
