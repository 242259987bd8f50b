#ifndef JDBG_AGENT_SESSIONS_OUTPUT_LOG_H_
#define JDBG_AGENT_SESSIONS_OUTPUT_LOG_H_

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "base/status.h"
#include "jdbg/v1/sessions.pb.h"

namespace jdbg::agent {

// A session's output, in order, from when it is read until the client acknowledges it.
class OutputLog {
 public:
  // False once any stream is a whole window ahead of the client.
  bool HasRoom() const;
  bool HasRoomFor(v1::Stream stream, uint64_t windows = 1) const;

  void Append(v1::Stream stream, std::string data);
  std::optional<v1::Chunk> TakeUnsent();
  absl::Status Acknowledge(const v1::StreamPosition& position);

  // Keeps only the last half of a window of each stream, so that there is room again.
  void DropOldest();

  // Queues again everything that was sent and not acknowledged.
  void Rewind();

 private:
  struct Offsets {
    uint64_t acknowledged = 0;
    uint64_t end = 0;
  };

  std::map<v1::Stream, Offsets> offsets_;
  std::deque<v1::Chunk> sent_;
  std::deque<v1::Chunk> unsent_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_OUTPUT_LOG_H_
