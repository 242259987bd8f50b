#include "proto/framing.h"

#include <arpa/inet.h>

#include <cstring>
#include <string>

#include "base/fd.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

absl::StatusOr<std::string> ReadExactly(int fd, size_t size) {
  ASSIGN_OR_RETURN(std::string bytes, ReadUpTo(fd, size));
  if (bytes.size() < size) return absl::UnavailableError("the other end closed the connection");
  return bytes;
}

}  // namespace

absl::Status WriteFrame(int fd, const google::protobuf::MessageLite& message) {
  const uint32_t length = htonl(message.ByteSizeLong());
  std::string frame(reinterpret_cast<const char*>(&length), sizeof length);
  message.AppendToString(&frame);
  return WriteAll(fd, frame) ? absl::OkStatus() : ErrnoError("send a message");
}

absl::Status ReadFrame(int fd, google::protobuf::MessageLite& message) {
  uint32_t length = 0;
  ASSIGN_OR_RETURN(std::string header, ReadExactly(fd, sizeof length));
  std::memcpy(&length, header.data(), sizeof length);
  length = ntohl(length);
  if (length > kMaxMessageBytes) return absl::DataLossError("a message is too long");
  ASSIGN_OR_RETURN(std::string body, ReadExactly(fd, length));
  return message.ParseFromString(body) ? absl::OkStatus()
                                       : absl::DataLossError("a message is malformed");
}

}  // namespace jdbg
