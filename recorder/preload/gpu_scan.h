#ifndef JDBG_RECORDER_PRELOAD_GPU_SCAN_H_
#define JDBG_RECORDER_PRELOAD_GPU_SCAN_H_

#include <optional>

#include "recorder/preload/check_context.h"
#include "recorder/preload/nan_scan.h"

namespace jdbg::recorder {

// Scans with kernels in the launch's own stream, so the CPU does not wait. The GPU runs what is
// scanned one after another, or else one stream's NaN would be blamed on another's launch. Zeroed
// memory is a valid one.
class GpuScan {
 public:
  // False if the driver cannot compile the kernels.
  bool Load(const CheckContext& context);

  // Between these two, the work of other streams waits.
  void Enter(Handle stream);
  void Leave(Handle stream);

  // False for lack of memory.
  bool Mark(RealBuffers buffers, Handle stream);
  void Compare(RealBuffers buffers, Handle stream, uint64_t launch);

  // Returns each finding once. With `waits`, it gives the scans in flight a moment to finish.
  std::optional<Finding> TakeFinding(const CheckContext& context, bool waits);

 private:
  // On the GPU.
  struct Found {
    // The launch's number and the argument's position, of the first scan that found any.
    uint64_t ticket = 0;
    // The lowest index, and its mark.
    uint64_t first = UINT64_MAX;
    uint64_t count = 0;
  };

  bool Clear(const CheckContext& context);
  bool Launch(RealBuffers buffers, Handle stream, uint64_t launch);

  // For numbers of 2, 4 and 8 bytes.
  std::array<Handle, 3> kernels_;
  Handle event_;
  Handle found_;
  // The GPU sets it with `found_`. The CPU can read it at no cost.
  volatile uint32_t* flag_;
  Handle flag_on_gpu_;
  Handle marks_;
  size_t mark_bytes_;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_GPU_SCAN_H_
