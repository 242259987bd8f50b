#ifndef JDBG_RECORDER_PRELOAD_REAL_ARGUMENTS_H_
#define JDBG_RECORDER_PRELOAD_REAL_ARGUMENTS_H_

#include "recorder/preload/nan_scan.h"
#include "recorder/preload/recording.h"

namespace jdbg::recorder {

// Finds the floating-point buffers that a launch can write. Zeroed memory is a valid one.
class RealArguments {
 public:
  // Valid until the next call. It notes a kernel that may write to others.
  RealBuffers Find(Recording& recording, const LaunchEntry& launch, void* const* parameters);

 private:
  struct Pointer {
    uint8_t index;
    // Zero for a pointer to anything else, which only ends the buffer before it.
    uint8_t size;
    uint8_t exponent_bits;
  };
  // A kernel's pointers that are not const.
  struct Signature {
    bool is_read;
    uint8_t count;
    // A bit for each argument that is a struct with pointers.
    uint32_t structs;
    std::array<Pointer, kMaxParameters> pointers;
  };

  // Returns whether those are all the ways in which it can write such a number.
  static bool ReadSignature(Recording& recording, const LaunchEntry& launch, Signature& signature);

  std::array<Signature, kMaxKernels> signatures_;
  std::array<RealBuffer, kMaxParameters> buffers_;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_REAL_ARGUMENTS_H_
