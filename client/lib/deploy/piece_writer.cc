#include "client/lib/deploy/piece_writer.h"

namespace jdbg {
namespace {

// A request goes when it has this much, or stands for this much, so that the link and the board
// work while the host does.
constexpr size_t kRequestBytes = size_t{32} << 10;
constexpr uint64_t kCoveredBytes = uint64_t{2} << 20;

}  // namespace

absl::Status PieceWriter::AddBytes(absl::string_view bytes) {
  if (!stream_) stream_.emplace();
  std::string packed;
  stream_->Add(bytes, packed);
  is_stream_flushed_ = false;
  const size_t size = packed.size();
  if (size > 0) request_.mutable_content()->add_pieces()->set_packed(std::move(packed));
  return Advance(bytes.size(), size);
}

absl::Status PieceWriter::AddCopy(uint64_t base_offset, uint64_t size) {
  v1::Piece::Range& copy = *NewPiece().mutable_copy();
  copy.set_offset(base_offset);
  copy.set_size(size);
  return Advance(size, copy.ByteSizeLong());
}

absl::Status PieceWriter::AddPatch(absl::string_view bytes, uint64_t base_offset,
                                   absl::string_view prefix) {
  v1::Piece::Patch& patch = *NewPiece().mutable_patch();
  patch.mutable_prefix()->set_offset(base_offset);
  patch.mutable_prefix()->set_size(prefix.size());
  patch.set_frame(patches_.Pack(bytes, prefix));
  return Advance(bytes.size(), patch.frame().size());
}

absl::Status PieceWriter::Flush() {
  FlushStream();
  return request_.has_content() ? SendRequest() : absl::OkStatus();
}

v1::Piece& PieceWriter::NewPiece() {
  FlushStream();
  return *request_.mutable_content()->add_pieces();
}

void PieceWriter::FlushStream() {
  if (!stream_ || std::exchange(is_stream_flushed_, true)) return;
  std::string& packed = *request_.mutable_content()->add_pieces()->mutable_packed();
  stream_->Flush(packed);
  request_size_ += packed.size();
}

absl::Status PieceWriter::Advance(uint64_t covered, size_t added) {
  covered_ += covered;
  request_size_ += added;
  const bool is_due =
      request_size_ >= kRequestBytes || covered_ - covered_and_sent_ >= kCoveredBytes;
  return is_due && request_.has_content() ? SendRequest() : absl::OkStatus();
}

absl::Status PieceWriter::SendRequest() {
  RETURN_IF_ERROR(send_(request_, covered_));
  request_.Clear();
  request_size_ = 0;
  covered_and_sent_ = covered_;
  return absl::OkStatus();
}

}  // namespace jdbg
