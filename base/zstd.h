#ifndef JDBG_BASE_ZSTD_H_
#define JDBG_BASE_ZSTD_H_

#include <cstdint>

#include "base/files.h"

namespace jdbg {

inline constexpr absl::string_view kZstdMagic = "\x28\xb5\x2f\xfd";

// Both work in a few megabytes of memory, whatever the file's size.
absl::Status CompressFile(const Path& from, const Path& to);
// Refuses to make more than `max_bytes`.
absl::Status DecompressFile(const Path& from, const Path& to, uint64_t max_bytes);

}  // namespace jdbg

#endif  // JDBG_BASE_ZSTD_H_
