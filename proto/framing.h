#ifndef JDBG_PROTO_FRAMING_H_
#define JDBG_PROTO_FRAMING_H_

#include <google/protobuf/message_lite.h>

#include "base/status.h"

namespace jdbg {

// One message on a byte stream: its length in four big-endian bytes, then the message.
absl::Status WriteFrame(int fd, const google::protobuf::MessageLite& message);

// Takes no byte beyond the frame, so the stream can go on to carry something else.
absl::Status ReadFrame(int fd, google::protobuf::MessageLite& message);

}  // namespace jdbg

#endif  // JDBG_PROTO_FRAMING_H_
