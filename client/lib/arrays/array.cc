#include "client/lib/arrays/array.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/bytes.h"

namespace jdbg::arrays {
namespace {

constexpr size_t kPositionsKept = 8;

double FromHalf(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 0x1f);
  const auto fraction = static_cast<double>(bits & 0x3ff);
  double size = std::ldexp(exponent == 0 ? fraction : fraction + 1024, std::max(exponent, 1) - 25);
  if (exponent == 0x1f) size = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 != 0 ? -size : size;
}

}  // namespace

absl::StatusOr<NumberType> NumberType::Named(const std::string& name) {
  static const LazyRE2 kName = {"(?:float|u?int)(8|16|32|64)"};
  size_t bits = 0;
  if (!RE2::FullMatch(name, *kName, &bits) || name == "float8") {
    return absl::InvalidArgumentError(
        "The types are float16, float32, float64, and int8 or uint8 up to 64.");
  }
  return NumberType{name[0], bits / 8};
}

std::string NumberType::name() const {
  return absl::StrCat(kind == 'u' ? "u" : "", kind == 'f' ? "float" : "int", 8 * bytes);
}

double Array::operator[](size_t position) const {
  const absl::string_view number = Slice(bytes, position * type.bytes, type.bytes);
  const auto bits = Load<uint64_t>(number);
  if (type.kind == 'u') return static_cast<double>(bits);
  const size_t unused = 64 - 8 * type.bytes;
  if (type.kind == 'i') return static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
  if (type.bytes == 2) return FromHalf(bits);
  return type.bytes == sizeof(float) ? Load<float>(number) : Load<double>(number);
}

std::string Array::IndexOf(size_t position) const {
  std::vector<uint64_t> index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
    index[axis] = position % shape[axis];
  }
  return absl::StrCat("[", absl::StrJoin(index, ", "), "]");
}

Array Transpose(const Array& array) {
  Array turned = array;
  std::swap(turned.shape[0], turned.shape[1]);
  const size_t rows = array.shape[0];
  const size_t columns = array.shape[1];
  const size_t size = array.bytes.size() / rows / columns;
  for (size_t i = 0; i < rows * columns; ++i) {
    array.bytes.copy(&turned.bytes[(i % columns * rows + i / columns) * size], size, i * size);
  }
  return turned;
}

Summary Summarize(const Array& array) {
  Summary summary;
  for (size_t position = 0; position < array.count(); ++position) {
    const double value = array[position];
    if (!std::isfinite(value)) {
      Summary::Kind& kind = std::isnan(value) ? summary.nans : summary.infinities;
      if (kind.count++ < kPositionsKept) kind.positions.push_back(position);
      continue;
    }
    const bool is_first = summary.finite++ == 0;
    summary.least = is_first ? value : std::min(summary.least, value);
    summary.greatest = is_first ? value : std::max(summary.greatest, value);
    // A plain sum could overflow.
    const auto count = static_cast<double>(summary.finite);
    summary.mean += value / count - summary.mean / count;
    summary.zeros += value == 0 ? 1 : 0;
  }
  return summary;
}

}  // namespace jdbg::arrays
