#ifndef JDBG_CLIENT_LIB_DEPLOY_PIECE_WRITER_H_
#define JDBG_CLIENT_LIB_DEPLOY_PIECE_WRITER_H_

#include <functional>
#include <optional>
#include <utility>

#include "base/packing.h"
#include "jdbg/v1/files.pb.h"

namespace jdbg {

// Turns the needed files' bytes, in order, into a deploy's `content` requests.
class PieceWriter {
 public:
  // `covered` is how many bytes of the files this request and the earlier ones stand for.
  using Send = std::function<absl::Status(const v1::DeployRequest& request, uint64_t covered)>;

  explicit PieceWriter(Send send) : send_(std::move(send)) {}

  absl::Status AddBytes(absl::string_view bytes);
  absl::Status AddCopy(uint64_t base_offset, uint64_t size);
  // `prefix` is what the base has at that offset.
  absl::Status AddPatch(absl::string_view bytes, uint64_t base_offset, absl::string_view prefix);
  absl::Status Flush();

  uint64_t covered() const { return covered_; }

 private:
  v1::Piece& NewPiece();
  void FlushStream();
  absl::Status Advance(uint64_t covered, size_t added);
  absl::Status SendRequest();

  const Send send_;
  v1::DeployRequest request_;
  // Its tables take milliseconds to clear, and many deploys need none.
  std::optional<ZstdCompressor> stream_;
  bool is_stream_flushed_ = true;
  PatchPacker patches_;
  size_t request_size_ = 0;
  uint64_t covered_ = 0;
  uint64_t covered_and_sent_ = 0;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_DEPLOY_PIECE_WRITER_H_
