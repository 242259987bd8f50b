#ifndef JDBG_BASE_BYTES_H_
#define JDBG_BASE_BYTES_H_

// Reading little-endian binary formats that may be damaged.

#include <algorithm>
#include <cstdint>

#include "absl/strings/string_view.h"

namespace jdbg {

// As much of the range as `bytes` has.
inline absl::string_view Slice(absl::string_view bytes, uint64_t offset,
                               uint64_t size = UINT64_MAX) {
  return offset > bytes.size() ? absl::string_view() : bytes.substr(offset, size);
}

// What lies past the end reads as zero. So a table entry from an older driver lacks no field.
template <typename Plain>
Plain Load(absl::string_view bytes, uint64_t offset = 0) {
  Plain value{};
  const absl::string_view part = Slice(bytes, offset, sizeof value);
  std::copy(part.begin(), part.end(), reinterpret_cast<char*>(&value));
  return value;
}

// Up to the next zero byte.
inline absl::string_view StringAt(absl::string_view bytes, uint64_t offset) {
  const absl::string_view rest = Slice(bytes, offset);
  return rest.substr(0, rest.find('\0'));
}

}  // namespace jdbg

#endif  // JDBG_BASE_BYTES_H_
