#include "base/zstd.h"

#include <fcntl.h>
#include <zstd.h>

#include <functional>
#include <memory>

#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace jdbg {
namespace {

// Takes from the input and adds to the output. Returns zstd's code, which is zero at a frame's end.
using Step = std::function<size_t(ZSTD_inBuffer&, ZSTD_outBuffer&)>;

absl::Status Convert(const Path& from, const Path& to, uint64_t max_bytes, const Step& step) {
  ASSIGN_OR_RETURN(const Fd source, OpenFile(from, O_RDONLY));
  ASSIGN_OR_RETURN(const Fd sink, OpenFile(to, O_WRONLY | O_CREAT | O_TRUNC, 0600));
  std::string buffer(size_t{1} << 20, '\0');
  uint64_t written = 0;
  for (size_t code = 1;;) {
    ASSIGN_OR_RETURN(const std::string part, ReadSome(source.get(), buffer.size()));
    if (part.empty() && code == 0) return absl::OkStatus();
    ZSTD_inBuffer input{part.data(), part.size(), 0};
    do {
      ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
      code = step(input, output);
      if (ZSTD_isError(code) != 0 || (part.empty() && code != 0 && output.pos == 0)) {
        return absl::DataLossError(from.string() + " is damaged or cut short\nCopy it again.");
      }
      if ((written += output.pos) > max_bytes) {
        return absl::OutOfRangeError(absl::StrCat(from.string(), " unpacks to over ",
                                                  FormatBytes(max_bytes),
                                                  "\nUnpack it yourself, with zstd -d."));
      }
      if (!WriteAll(sink.get(), {buffer.data(), output.pos}))
        return ErrnoError("write " + to.string());
    } while (input.pos < input.size);
  }
}

}  // namespace

absl::Status CompressFile(const Path& from, const Path& to) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  return Convert(from, to, UINT64_MAX, [&](ZSTD_inBuffer& input, ZSTD_outBuffer& output) {
    if (input.size == 0) return ZSTD_compressStream2(context.get(), &output, &input, ZSTD_e_end);
    const size_t code = ZSTD_compressStream2(context.get(), &output, &input, ZSTD_e_continue);
    return code == 0 ? 1 : code;
  });
}

absl::Status DecompressFile(const Path& from, const Path& to, uint64_t max_bytes) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  return Convert(from, to, max_bytes, [&](ZSTD_inBuffer& input, ZSTD_outBuffer& output) {
    return ZSTD_decompressStream(context.get(), &output, &input);
  });
}

}  // namespace jdbg
