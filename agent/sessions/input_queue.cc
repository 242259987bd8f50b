#include "agent/sessions/input_queue.h"

#include <termios.h>
#include <unistd.h>

#include "proto/protocol.h"

namespace jdbg::agent {

absl::Status InputQueue::Add(const v1::Chunk& chunk) {
  if (chunk.offset() > received_) return absl::OutOfRangeError("there is a gap in the input");
  const absl::string_view fresh = absl::ClippedSubstr(chunk.data(), received_ - chunk.offset());
  if (pending_.size() + fresh.size() > kStreamWindowBytes) {
    return absl::OutOfRangeError("the input is more than a window ahead of the process");
  }
  pending_.append(fresh.data(), fresh.size());
  received_ += fresh.size();
  ended_ = ended_ || chunk.last();
  return absl::OkStatus();
}

void InputQueue::Flush() {
  if (has_pending()) {
    const ssize_t written = write(fd(), pending_.data(), pending_.size());
    if (written < 0 && errno == EAGAIN) return;
    pending_.erase(0, written < 0 ? std::string::npos : written);
  }
  if (has_pending() || !ended_) return;
  // A terminal has no end to close; it has a key for that.
  termios modes{};
  if (tcgetattr(fd(), &modes) == 0 && write(fd(), &modes.c_cc[VEOF], 1) < 0) return;
  fd_.Close();
}

std::optional<uint64_t> InputQueue::TakeAcknowledgement() {
  if (taken() - acknowledged_ < kAcknowledgeEveryBytes) return std::nullopt;
  return acknowledged_ = taken();
}

}  // namespace jdbg::agent
