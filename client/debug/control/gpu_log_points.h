#ifndef JDBG_CLIENT_DEBUG_CONTROL_GPU_LOG_POINTS_H_
#define JDBG_CLIENT_DEBUG_CONTROL_GPU_LOG_POINTS_H_

#include <map>
#include <optional>

#include "client/debug/control/ticker.h"
#include "client/lib/probes/samples.h"
#include "client/lib/probes/variant_builder.h"

namespace jdbg::debug {

class Core;

// Prints the messages of the log points that are compiled into a variant, from their samples.
class GpuLogPoints {
 public:
  static constexpr uint64_t kMaxSamples = 1 << 18;

  explicit GpuLogPoints(Core& core) : core_(core) {}

  // For a run that is about to start. `numbers` has the breakpoint of each probe.
  void Begin(const probes::Variant& variant, std::vector<int> numbers);
  // Those that have come since the last call.
  void Show();

 private:
  void Print(const std::vector<probes::Sample>& samples);

  Core& core_;
  std::vector<int> numbers_;
  Path file_;
  uint64_t offset_ = 0;
  std::optional<probes::Samples> samples_;
  bool has_warned_ = false;
  std::optional<Ticker> ticker_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_GPU_LOG_POINTS_H_
