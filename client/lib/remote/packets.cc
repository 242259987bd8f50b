#include "client/lib/remote/packets.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace jdbg::remote {
namespace {

// "#" and two digits.
constexpr size_t kTrailerBytes = 3;
constexpr int kRunCountBias = 29;
constexpr char kEscapeMask = 0x20;

}  // namespace

std::vector<Piece> PacketReader::Add(absl::string_view bytes) {
  absl::StrAppend(&unfinished_, bytes);
  std::vector<Piece> pieces;
  size_t at = 0;
  while (at < unfinished_.size()) {
    const char first = unfinished_[at];
    if (first != '$' && first != '%') {
      if (first == '+' || first == '-' || first == '\x03') pieces.push_back({.bytes = {first}});
      ++at;
      continue;
    }
    const size_t mark = unfinished_.find('#', at);
    if (mark == std::string::npos || unfinished_.size() - mark < kTrailerBytes) break;
    const size_t end = mark + kTrailerBytes;
    pieces.push_back(first == '$' ? Piece{true, unfinished_.substr(at + 1, mark - at - 1)}
                                  : Piece{false, unfinished_.substr(at, end - at)});
    at = end;
  }
  unfinished_.erase(0, at);
  return pieces;
}

std::string FramePacket(absl::string_view payload) {
  uint8_t sum = 0;
  for (const char byte : payload) sum += static_cast<uint8_t>(byte);
  return absl::StrCat("$", payload, absl::StrFormat("#%02x", sum));
}

std::string ExpandRuns(absl::string_view payload) {
  std::string expanded;
  for (size_t at = 0; at < payload.size(); ++at) {
    if (payload[at] != '*' || expanded.empty() || at + 1 == payload.size()) {
      expanded += payload[at];
    } else {
      expanded.append(std::max(static_cast<uint8_t>(payload[++at]) - kRunCountBias, 0),
                      expanded.back());
    }
  }
  return expanded;
}

std::string DecodeBinary(absl::string_view payload) {
  const std::string escaped = ExpandRuns(payload);
  std::string data;
  for (size_t at = 0; at < escaped.size(); ++at) {
    const bool is_escape = escaped[at] == '}' && at + 1 < escaped.size();
    data += is_escape ? static_cast<char>(escaped[++at] ^ kEscapeMask) : escaped[at];
  }
  return data;
}

}  // namespace jdbg::remote
