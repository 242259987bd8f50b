#ifndef JDBG_CLIENT_DEBUG_CONTROL_LAUNCH_STOPS_H_
#define JDBG_CLIENT_DEBUG_CONTROL_LAUNCH_STOPS_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "client/debug/inspect/types.h"

namespace jdbg::debug {

class Core;

// Stops at the start of kernels. cuda-gdb can stop at each, which takes it a good part of a second.
// For any other choice the recorder picks the launch, and stops the CPU just before it.
class LaunchStops {
 public:
  explicit LaunchStops(Core& core) : core_(core) {}

  // These need the program stopped.
  absl::Status CatchEach(bool catches);
  // With a `count` of zero, each launch of that kernel. With no name, none.
  absl::Status Catch(const std::string& kernel, uint32_t count);
  // Until a stop is reported, a kernel of a library's does not count for CatchEach.
  void SkipLibraries() { skips_libraries_ = true; }
  // For a part of jdbg that must see each launch until it says otherwise, or a stop is reported.
  void Watch(bool watches);

  static bool IsAtLaunch(const Stop& stop) {
    return stop.gpu_thread && stop.reason == Stop::Reason::kBreakpoint && stop.breakpoint == 0;
  }
  bool is_wanted() const { return catches_each_ || is_next_wanted_; }

  // Returns whether the stop is only one on the way.
  bool Handle(const Stop& stop);
  // Returns whether the CPU is stopped in the call that launches the kernel.
  bool BeforeReport(const Stop& stop);

 private:
  bool IsLibraryKernel(const Stop& stop);
  bool HandleAnswer();
  absl::Status Apply();

  Core& core_;
  bool catches_each_ = false;
  bool is_watched_ = false;
  bool skips_libraries_ = false;
  // Of the user's, as the recorder reads it.
  std::string request_;
  bool seeks_users_kernel_ = false;
  bool is_next_wanted_ = false;
  std::string announcement_;

  // What the debugger and the recorder have been told.
  bool debugger_stops_ = false;
  std::string written_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_LAUNCH_STOPS_H_
