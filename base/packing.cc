#include "base/packing.h"

#include <algorithm>
#include <bit>

#include "absl/strings/str_cat.h"

namespace jdbg {
namespace {

// 16 MB. It bounds the agent's memory, and spans the code that one CUDA source file shares with the
// next.
constexpr int kWindowLog = 24;

}  // namespace

ZstdCompressor::ZstdCompressor() : buffer_(ZSTD_CStreamOutSize(), '\0') {
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_windowLog, kWindowLog);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_enableLongDistanceMatching, 1);
}

void ZstdCompressor::Run(absl::string_view data, ZSTD_EndDirective directive, std::string& packed) {
  ZSTD_inBuffer input{data.data(), data.size(), 0};
  for (bool has_more = true; has_more;) {
    ZSTD_outBuffer output{buffer_.data(), buffer_.size(), 0};
    const size_t left = ZSTD_compressStream2(context_.get(), &output, &input, directive);
    if (ZSTD_isError(left) != 0) throw std::bad_alloc();
    packed.append(buffer_, 0, output.pos);
    has_more = input.pos < input.size || (directive == ZSTD_e_flush && left > 0);
  }
}

std::string PatchPacker::Pack(absl::string_view data, absl::string_view prefix) {
  const int span = static_cast<int>(std::bit_width(data.size() + prefix.size()));
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_windowLog, std::clamp(span, 10, kWindowLog));
  // The usual table would forget most of a large prefix.
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_hashLog, std::clamp(span - 3, 10, 20));
  ZSTD_CCtx_refPrefix(context_.get(), prefix.data(), prefix.size());
  std::string frame(ZSTD_compressBound(data.size()), '\0');
  const size_t size =
      ZSTD_compress2(context_.get(), frame.data(), frame.size(), data.data(), data.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  frame.resize(size);
  return frame;
}

ZstdDecompressor::ZstdDecompressor() : buffer_(ZSTD_DStreamOutSize(), '\0') {
  ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kWindowLog);
}

void ZstdDecompressor::SetPrefix(absl::string_view prefix) {
  ZSTD_DCtx_reset(context_.get(), ZSTD_reset_session_only);
  ZSTD_DCtx_refPrefix(context_.get(), prefix.data(), prefix.size());
}

absl::Status ZstdDecompressor::Add(absl::string_view packed, const Consumer& consume) {
  ZSTD_inBuffer input{packed.data(), packed.size(), 0};
  for (bool has_more = true; has_more;) {
    ZSTD_outBuffer output{buffer_.data(), buffer_.size(), 0};
    const size_t code = ZSTD_decompressStream(context_.get(), &output, &input);
    if (ZSTD_isError(code) != 0) {
      return absl::DataLossError(absl::StrCat(
          "what arrived cannot be unpacked: ", ZSTD_getErrorName(code), "\nTry again."));
    }
    if (output.pos > 0) RETURN_IF_ERROR(consume({buffer_.data(), output.pos}));
    has_more = input.pos < input.size || (code != 0 && output.pos == output.size);
  }
  return absl::OkStatus();
}

}  // namespace jdbg
