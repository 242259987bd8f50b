#ifndef JDBG_CLIENT_LIB_REMOTE_PACKETS_H_
#define JDBG_CLIENT_LIB_REMOTE_PACKETS_H_

// The framing of gdb's remote protocol.

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace jdbg::remote {

struct Piece {
  bool operator==(const Piece&) const = default;

  // False for what stands between packets: an acknowledgement, an interrupt or a notification.
  bool is_packet = false;
  // Of a packet, what is between its $ and its #.
  std::string bytes;
};

// Cuts one direction of the stream into pieces. Bytes that belong to none are dropped.
class PacketReader {
 public:
  std::vector<Piece> Add(absl::string_view bytes);

 private:
  std::string unfinished_;
};

std::string FramePacket(absl::string_view payload);

// Undoes a reply's run-length encoding.
std::string ExpandRuns(absl::string_view payload);
// Undoes that, and the escapes in binary data.
std::string DecodeBinary(absl::string_view payload);

}  // namespace jdbg::remote

#endif  // JDBG_CLIENT_LIB_REMOTE_PACKETS_H_
