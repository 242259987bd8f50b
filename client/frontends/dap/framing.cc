#include "client/frontends/dap/framing.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "re2/re2.h"

namespace jdbg::dap {

void MessageReader::Add(absl::string_view bytes) { absl::StrAppend(&buffer_, bytes); }

absl::StatusOr<std::optional<std::string>> MessageReader::Next() {
  constexpr size_t kMaxHeaderBytes = 1024;
  constexpr absl::string_view kHeaderEnd = "\r\n\r\n";
  static const LazyRE2 kLength = {R"((?im)^Content-Length: *(\d+) *\r$)", RE2::Latin1};
  const size_t skipped = std::min<uint64_t>(to_skip_, buffer_.size());
  buffer_.erase(0, skipped);
  to_skip_ -= skipped;

  const size_t end = absl::string_view(buffer_).substr(0, kMaxHeaderBytes).find(kHeaderEnd);
  if (end == std::string::npos && buffer_.size() < kMaxHeaderBytes) return std::nullopt;
  const size_t start = end + kHeaderEnd.size();
  uint64_t length = 0;
  if (end == std::string::npos || !RE2::PartialMatch(buffer_.substr(0, start), *kLength, &length)) {
    return absl::InvalidArgumentError(
        "a message has no Content-Length header\n`jdbg dap` is for an editor that speaks the Debug "
        "Adapter Protocol. At a terminal, use `jdbg debug`.");
  }
  if (length > kMaxMessageBytes) {
    buffer_.erase(0, start);
    to_skip_ = length;
    return absl::ResourceExhaustedError(
        absl::StrCat("a message has ", length, " bytes\nThe limit is 1 MiB."));
  }
  if (buffer_.size() < start + length) return std::nullopt;
  std::string body = buffer_.substr(start, length);
  buffer_.erase(0, start + length);
  return body;
}

std::string FrameMessage(absl::string_view body) {
  return absl::StrCat("Content-Length: ", body.size(), "\r\n\r\n", body);
}

}  // namespace jdbg::dap
