#ifndef JDBG_BASE_PACKING_H_
#define JDBG_BASE_PACKING_H_

// zstd for what crosses the link.

#include <zstd.h>

#include <functional>
#include <memory>
#include <string>

#include "base/status.h"

namespace jdbg {

// Makes one endless stream.
class ZstdCompressor {
 public:
  ZstdCompressor();

  // Both append to `packed`. After a flush, all that was added can be unpacked.
  void Add(absl::string_view data, std::string& packed) { Run(data, ZSTD_e_continue, packed); }
  void Flush(std::string& packed) { Run("", ZSTD_e_flush, packed); }

 private:
  void Run(absl::string_view data, ZSTD_EndDirective directive, std::string& packed);

  std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::string buffer_;
};

// Makes frames that each refer to bytes that the other end has already.
class PatchPacker {
 public:
  std::string Pack(absl::string_view data, absl::string_view prefix);

 private:
  std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

// Reads what either of them made, in at most about 16 MB.
class ZstdDecompressor {
 public:
  using Consumer = std::function<absl::Status(absl::string_view)>;

  ZstdDecompressor();

  // For the next frame. The bytes must last until that has ended.
  void SetPrefix(absl::string_view prefix);
  absl::Status Add(absl::string_view packed, const Consumer& consume);

 private:
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string buffer_;
};

}  // namespace jdbg

#endif  // JDBG_BASE_PACKING_H_
