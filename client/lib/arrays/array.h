#ifndef JDBG_CLIENT_LIB_ARRAYS_ARRAY_H_
#define JDBG_CLIENT_LIB_ARRAYS_ARRAY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "base/status.h"

namespace jdbg::arrays {

struct NumberType {
  // From NumPy's name: "float32", "uint8".
  static absl::StatusOr<NumberType> Named(const std::string& name);
  std::string name() const;

  // NumPy's letter: 'f', 'i' or 'u'.
  char kind = 'u';
  size_t bytes = 1;
};

// Numbers from a program's memory, little-endian and without padding.
struct Array {
  size_t count() const { return bytes.size() / type.bytes; }
  double operator[](size_t position) const;
  // "[5, 77]"
  std::string IndexOf(size_t position) const;

  NumberType type;
  // The last index changes fastest.
  std::vector<uint64_t> shape;
  std::string bytes;
  // As a picture, its first channel is blue.
  bool is_bgr = false;
};

// Swaps its first two indices.
Array Transpose(const Array& array);

struct Summary {
  struct Kind {
    uint64_t count = 0;
    // Of the first few.
    std::vector<size_t> positions;
  };

  // These are of the finite numbers.
  uint64_t finite = 0;
  double least = 0;
  double greatest = 0;
  double mean = 0;
  uint64_t zeros = 0;

  Kind nans;
  Kind infinities;
};

Summary Summarize(const Array& array);

}  // namespace jdbg::arrays

#endif  // JDBG_CLIENT_LIB_ARRAYS_ARRAY_H_
