#ifndef JDBG_CLIENT_FRONTENDS_DAP_FRAMING_H_
#define JDBG_CLIENT_FRONTENDS_DAP_FRAMING_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "proto/protocol.h"

namespace jdbg::dap {

inline constexpr size_t kMaxMessageBytes = size_t{1} << 20;

// Cuts a stream into the messages that its Content-Length headers announce. It does no I/O.
class MessageReader {
 public:
  void Add(absl::string_view bytes);
  // Nothing until a message is whole. One that is too long is ResourceExhausted, and is skipped.
  // After any other error there is no telling where the next one begins.
  absl::StatusOr<std::optional<std::string>> Next();

 private:
  std::string buffer_;
  uint64_t to_skip_ = 0;
};

std::string FrameMessage(absl::string_view body);

}  // namespace jdbg::dap

#endif  // JDBG_CLIENT_FRONTENDS_DAP_FRAMING_H_
