#ifndef JDBG_RECORDER_PRELOAD_NAN_SCAN_H_
#define JDBG_RECORDER_PRELOAD_NAN_SCAN_H_

// A scan marks each number of a launch's buffers before it, and compares them after it. A number is
// bad if it is not finite then, and has another mark than before. The marks are 1 for a NaN, 2
// for a NaN that is a small negative integer too, and 3 for an infinity. Freed integers and a
// memset of 0xff leave the second kind, which no arithmetic gives, so a NaN that replaces one is
// new.

#include <span>

#include "recorder/format.h"
#include "recorder/preload/driver.h"

namespace jdbg::recorder {

// The numbers from a pointer argument on.
struct RealBuffer {
  // All bits of a number but its sign.
  uint64_t magnitude() const { return (uint64_t{1} << (8 * size - 1)) - 1; }
  uint64_t infinity() const { return magnitude() & ~(magnitude() >> exponent_bits); }
  // The least number with the mark 2: its sign, exponent and next two bits are set.
  uint64_t integer_nan() const {
    return (magnitude() + 1) | (magnitude() & ~(magnitude() >> (exponent_bits + 2)));
  }

  Handle address;
  uint64_t count;
  uint32_t argument;
  uint8_t size;
  uint8_t exponent_bits;
};
using RealBuffers = std::span<const RealBuffer>;

// From two bits: 1 for NaN, 2 for Inf and 3 for -Inf.
constexpr FindingKind KindOfNumber(uint64_t bits) {
  return static_cast<FindingKind>(static_cast<uint32_t>(FindingKind::kNan) + bits - 1);
}

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_NAN_SCAN_H_
