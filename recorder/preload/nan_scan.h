#ifndef JDBG_RECORDER_PRELOAD_NAN_SCAN_H_
#define JDBG_RECORDER_PRELOAD_NAN_SCAN_H_

// A scan marks each number of a launch's buffers before it, and compares them after it. A number is
// bad if it is not finite then, and has another mark than before.

#include <span>

#include "recorder/format.h"
#include "recorder/preload/driver.h"

namespace jdbg::recorder {

// The numbers from a pointer argument on.
struct RealBuffer {
  // All bits of a number but its sign.
  uint64_t magnitude() const { return (uint64_t{1} << (8 * size - 1)) - 1; }
  uint64_t infinity() const { return magnitude() & ~(magnitude() >> exponent_bits); }

  Handle address;
  uint64_t count;
  uint32_t argument;
  uint8_t size;
  uint8_t exponent_bits;
};
using RealBuffers = std::span<const RealBuffer>;

// From a number's two bits: 1 for NaN, 2 for Inf and 3 for -Inf. A finite one has 0.
constexpr FindingKind KindOfMark(uint64_t mark) {
  return static_cast<FindingKind>(static_cast<uint32_t>(FindingKind::kNan) + mark - 1);
}

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_NAN_SCAN_H_
