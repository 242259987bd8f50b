#ifndef JDBG_CLIENT_DEBUG_INSPECT_DEVICE_POINTERS_H_
#define JDBG_CLIENT_DEBUG_INSPECT_DEVICE_POINTERS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/lib/mi/channel.h"

namespace jdbg::debug {

// In a CPU's frame, cuda-gdb follows each pointer into the CPU's memory, where the GPU's reads as
// zeros and ignores writes. This adds a cast that leads it to the GPU's. Each access needs its
// own, since a member forgets the memory of its structure.
class DevicePointers {
 public:
  explicit DevicePointers(mi::Channel& channel) : channel_(channel) {}

  void OnDriverLoaded() { has_driver_ = true; }
  void OnExit() { has_driver_ = has_gpu_ = false; }

  // If not, Reach would change nothing.
  bool MayChange(const std::string& expression) const;
  // The expression to evaluate instead, once, in the frame that has the debugger's focus.
  absl::StatusOr<std::string> Reach(const std::string& expression);
  absl::StatusOr<std::vector<std::string>> Reach(const std::vector<std::string>& expressions);
  // The same for one whose value will be followed, as by `x`.
  absl::StatusOr<std::string> ReachThrough(const std::string& expression);

 private:
  absl::StatusOr<std::string> Redirect(const std::string& access, bool is_step);
  absl::StatusOr<std::string> Cast(const std::string& address, const std::string& type);
  bool IsOnGpu(const std::string& address);
  bool HasGpu();

  mi::Channel& channel_;
  bool has_driver_ = false;
  bool has_gpu_ = false;
  int kept_addresses_ = 0;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_INSPECT_DEVICE_POINTERS_H_
