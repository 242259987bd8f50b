#ifndef JDBG_CLIENT_LIB_ARRAYS_ARRAY_FILES_H_
#define JDBG_CLIENT_LIB_ARRAYS_ARRAY_FILES_H_

#include "base/files.h"
#include "client/lib/arrays/array.h"

namespace jdbg::arrays {

// As NumPy's .npy, bit for bit; or as a .png of rows, columns and perhaps 3 or 4 channels. In a
// picture, uint8 is shown as it is, and any other type from its least value to its greatest. NaN is
// magenta, and an infinity red.
absl::Status Save(const Array& array, const Path& file);

// What comes before the numbers in a .npy. `type` is as Python writes it.
std::string NpyHeader(const std::string& type, const std::vector<uint64_t>& shape);
// Whether Save knows the file's ending.
absl::Status CheckFileName(const Path& file);

}  // namespace jdbg::arrays

#endif  // JDBG_CLIENT_LIB_ARRAYS_ARRAY_FILES_H_
