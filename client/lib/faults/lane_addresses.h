#ifndef JDBG_CLIENT_LIB_FAULTS_LANE_ADDRESSES_H_
#define JDBG_CLIENT_LIB_FAULTS_LANE_ADDRESSES_H_

#include <map>
#include <optional>
#include <vector>

#include "client/lib/faults/gpu_state.h"
#include "client/lib/sass/recompute.h"

namespace jdbg::faults {

struct LaneAddress {
  Lane lane;
  // Unset if it is lost. Its upper 32 bits may still be known.
  std::optional<uint64_t> address;
  std::optional<uint32_t> upper_half;
  // What it read, if that has survived.
  std::optional<uint32_t> result;
  // It is sure to have run the instruction.
  bool is_certain = false;
  bool is_recomputed = false;
};

struct WarpAddresses {
  // Those that may have run the instruction.
  std::vector<LaneAddress> lanes;
  // No other lane can have, and their last run of it is the one that faulted.
  bool is_complete = true;
};

// The address that each lane of a warp gave to its faulting instruction. The warp has run on since.
class AddressFinder {
 public:
  // `warp` has an error PC in known code.
  static absl::StatusOr<AddressFinder> Create(GpuState& gpu, const Warp& warp);

  const sass::Instruction& instruction() const { return (*code_)[position_]; }
  WarpAddresses Find(const sass::MemoryUse& use, sass::Trust trust);

 private:
  // Active lanes that stand at one place.
  struct Group {
    std::vector<Lane> lanes;
    // Where they stand in each function, from the innermost.
    std::vector<uint64_t> stops;
    // By Register::index.
    std::map<size_t, std::vector<uint32_t>> registers;
  };
  // What a group has run since the fault.
  struct History {
    sass::RegisterSet written;
    bool may_have_run = true;
    bool has_run = true;
    bool is_complete = true;
  };

  AddressFinder(GpuState& gpu, const Warp& warp) : gpu_(gpu), warp_(warp) {}

  bool IsInKernel(uint64_t pc) const;
  History Retrace(const Group& group, sass::Trust trust);
  sass::ThreadFacts FactsOf(Group& group, size_t member);

  GpuState& gpu_;
  const Warp& warp_;
  sass::FlowGraph* code_ = nullptr;
  size_t position_ = 0;
  uint32_t sm_ = 0;
  std::map<uint64_t, Group> groups_;
  // By offset.
  std::map<uint32_t, std::optional<uint32_t>> arguments_;
};

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_LANE_ADDRESSES_H_
