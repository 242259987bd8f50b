#include "agent/sessions/output_log.h"

#include <algorithm>

#include "base/fd.h"
#include "proto/protocol.h"

namespace jdbg::agent {

bool OutputLog::HasRoom() const {
  return std::ranges::all_of(offsets_,
                             [this](const auto& entry) { return HasRoomFor(entry.first); });
}

bool OutputLog::HasRoomFor(v1::Stream stream, uint64_t windows) const {
  const auto found = offsets_.find(stream);
  return found == offsets_.end() ||
         found->second.end - found->second.acknowledged < windows * kStreamWindowBytes;
}

void OutputLog::Append(v1::Stream stream, std::string data) {
  if (data.empty()) return;
  const uint64_t offset = std::exchange(offsets_[stream].end, offsets_[stream].end + data.size());
  if (!unsent_.empty() && unsent_.back().stream() == stream &&
      unsent_.back().data().size() < kReadSize) {
    unsent_.back().mutable_data()->append(data);
    return;
  }
  v1::Chunk& chunk = unsent_.emplace_back();
  chunk.set_stream(stream);
  chunk.set_offset(offset);
  // A read buffer is far larger than most of what is read into it.
  data.shrink_to_fit();
  chunk.set_data(std::move(data));
}

std::optional<v1::Chunk> OutputLog::TakeUnsent() {
  if (unsent_.empty()) return std::nullopt;
  sent_.push_back(std::move(unsent_.front()));
  unsent_.pop_front();
  return sent_.back();
}

absl::Status OutputLog::Acknowledge(const v1::StreamPosition& position) {
  Offsets& offsets = offsets_[position.stream()];
  if (position.offset() < offsets.acknowledged || position.offset() > offsets.end) {
    return absl::OutOfRangeError("the session does not hold its output at that offset");
  }
  offsets.acknowledged = position.offset();
  for (std::deque<v1::Chunk>* chunks : {&sent_, &unsent_}) {
    for (v1::Chunk& chunk : *chunks) {
      if (chunk.stream() != position.stream() || chunk.offset() >= position.offset()) continue;
      chunk.mutable_data()->erase(0, position.offset() - chunk.offset());
      chunk.set_offset(position.offset());
    }
    std::erase_if(*chunks, [](const v1::Chunk& chunk) { return chunk.data().empty(); });
  }
  return absl::OkStatus();
}

void OutputLog::DropOldest() {
  for (const auto& [stream, offsets] : offsets_) {
    if (HasRoomFor(stream)) continue;
    v1::StreamPosition position;
    position.set_stream(stream);
    position.set_offset(offsets.end - kStreamWindowBytes / 2);
    Acknowledge(position).IgnoreError();
  }
}

void OutputLog::Rewind() {
  unsent_.insert(unsent_.begin(), sent_.begin(), sent_.end());
  sent_.clear();
}

}  // namespace jdbg::agent
