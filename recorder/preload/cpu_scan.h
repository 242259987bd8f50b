#ifndef JDBG_RECORDER_PRELOAD_CPU_SCAN_H_
#define JDBG_RECORDER_PRELOAD_CPU_SCAN_H_

#include <optional>

#include "recorder/preload/nan_scan.h"

namespace jdbg::recorder {

// Scans copies, and so waits for each launch. A debugger sees no kernel of ours, and the program is
// still at the launch when it is found out. Zeroed memory is a valid one.
class CpuScan {
 public:
  // False if they cannot be copied.
  bool Mark(RealBuffers buffers, Handle stream);
  std::optional<Finding> Compare(RealBuffers buffers, Handle stream, uint64_t launch);

 private:
  // Calls `visit` with the index, mark and kind of each number that is not finite.
  template <typename Visit>
  bool ForEachMark(const RealBuffer& buffer, Handle stream, const Visit& visit);

  std::array<char, 1 << 20> copy_;
  // Four to a byte.
  uint8_t* marks_;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_CPU_SCAN_H_
