#ifndef JDBG_CLIENT_LIB_SYMBOLS_FATBIN_H_
#define JDBG_CLIENT_LIB_SYMBOLS_FATBIN_H_

// The GPU code that nvcc puts into programs and libraries.

#include <cstdint>
#include <string>
#include <vector>

#include "base/status.h"

namespace jdbg {

inline constexpr const char* kFatbinSection = ".nv_fatbin";

struct FatbinEntry {
  // The cubin or PTX itself.
  absl::StatusOr<std::string> Unpack() const;
  bool is_packed() const;
  // The major version of the toolkit that made a cubin. Zero if it does not tell.
  int CudaVersion() const;

  bool is_ptx = false;
  uint32_t sm = 0;
  uint64_t flags = 0;
  absl::string_view stored;
  uint64_t unpacked_size = 0;
};

// Of all the fatbins in a section. It keeps those that come before any damage.
std::vector<FatbinEntry> ListFatbinEntries(absl::string_view section);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_SYMBOLS_FATBIN_H_
