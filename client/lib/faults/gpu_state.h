#ifndef JDBG_CLIENT_LIB_FAULTS_GPU_STATE_H_
#define JDBG_CLIENT_LIB_FAULTS_GPU_STATE_H_

// A stopped GPU, whether in a dump or under a live debugger.

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <map>
#include "client/lib/sass/flow_graph.h"
#include "client/lib/symbols/cubin.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::faults {

using sass::Space;

struct Index3 {
  v1::Dim3 ToProto() const {
    v1::Dim3 index;
    index.set_x(x);
    index.set_y(y);
    index.set_z(z);
    return index;
  }
  // In the order in which the GPU numbers threads.
  auto Rank() const { return std::tuple(z, y, x); }

  uint32_t x = 0;
  uint32_t y = 0;
  uint32_t z = 0;
};

struct Lane {
  uint32_t number = 0;
  Index3 thread;
  uint64_t pc = 0;
  // It was running, and not waiting at the other side of a branch.
  bool is_active = false;
};

struct Warp {
  const v1::KernelLaunch* launch = nullptr;
  Index3 block;
  // The driver's number for it. Zero for none.
  uint32_t exception = 0;
  // It ran a trap instruction.
  bool is_trapped = false;
  // The instruction that faulted, if the GPU knows.
  std::optional<uint64_t> error_pc;
  // Those that have not ended. The GPU marks all the active ones, whichever of them faulted.
  std::vector<Lane> lanes;
  // For the GpuState that made it.
  uint32_t handle = 0;
};

std::vector<Lane> ActiveLanes(const Warp& warp);

struct AddressFacts {
  enum class Verdict { kUnknown, kValid, kInvalid };

  Verdict verdict = Verdict::kUnknown;
  // Never generic.
  Space space = Space::kGlobal;
  // "4 bytes past the end of ...". May be empty.
  std::string whereabouts;
};

struct CodePlace {
  sass::FlowGraph* code;
  size_t position;
};

class GpuState {
 public:
  virtual ~GpuState() = default;

  // Null when no known code is there.
  virtual Cubin* CubinAt(uint64_t pc) = 0;
  // Innermost first.
  virtual std::vector<uint64_t> ReturnAddresses(const Warp& warp, const Lane& lane) = 0;
  // "R2", "UR4" or "P0", for each of `lanes`. Empty if any cannot be read.
  virtual std::vector<uint32_t> ReadRegister(const Warp& warp, const std::vector<Lane>& lanes,
                                             const std::string& name) = 0;
  // A word of the kernel's arguments, by its offset from the first.
  virtual std::optional<uint32_t> ReadArgument(const Warp& warp, uint32_t offset) = 0;
  // One for each of `lanes`, and its address.
  virtual std::vector<AddressFacts> ClassifyAddresses(const Warp& warp,
                                                      const std::vector<Lane>& lanes, Space space,
                                                      const std::vector<uint64_t>& addresses) = 0;

  // Each function is decoded once.
  absl::StatusOr<CodePlace> CodeAt(uint64_t pc);

 private:
  std::map<const Cubin::Function*, sass::FlowGraph> functions_;
};

bool IsInAny(const std::vector<v1::AddressRange>& ranges, uint64_t address);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_GPU_STATE_H_
