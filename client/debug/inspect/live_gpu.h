#ifndef JDBG_CLIENT_DEBUG_INSPECT_LIVE_GPU_H_
#define JDBG_CLIENT_DEBUG_INSPECT_LIVE_GPU_H_

#include <map>
#include <memory>

#include "client/debug/inspect/types.h"
#include "client/lib/faults/gpu_state.h"
#include "client/lib/mi/channel.h"

namespace jdbg::debug {

// Whether the stop is for an exception, a failed assert or a trap in a kernel.
bool IsGpuFault(const Stop& stop);

// The GPU under cuda-gdb, for as long as the program stays stopped. Reading it moves the focus.
class LiveGpu final : public faults::GpuState {
 public:
  LiveGpu(mi::Channel& channel, FileReader read_file)
      : channel_(channel), read_file_(std::move(read_file)) {}

  // The warp of a stop that IsGpuFault.
  absl::StatusOr<faults::Warp> FaultedWarp(const Stop& stop);

  Cubin* CubinAt(uint64_t pc) override;
  std::vector<uint64_t> ReturnAddresses(const faults::Warp& warp,
                                        const faults::Lane& lane) override;
  std::vector<uint32_t> ReadRegister(const faults::Warp& warp,
                                     const std::vector<faults::Lane>& lanes,
                                     const std::string& name) override;
  std::optional<uint32_t> ReadArgument(const faults::Warp& warp, uint32_t offset) override;
  std::vector<faults::AddressFacts> ClassifyAddresses(
      const faults::Warp& warp, const std::vector<faults::Lane>& lanes, faults::Space space,
      const std::vector<uint64_t>& addresses) override;

 private:
  // One request for each lane, with that lane in focus, all in one round trip.
  std::vector<mi::Channel::Reply> AskEach(const faults::Warp& warp,
                                          const std::vector<faults::Lane>& lanes,
                                          const std::function<std::string(size_t)>& request);

  mi::Channel& channel_;
  const FileReader read_file_;
  v1::KernelLaunch launch_;
  // By their files on the board. Null for one that could not be had.
  std::map<std::string, std::unique_ptr<Cubin>> cubins_;
};

// The MI request that moves the focus there.
std::string FocusRequest(const GpuThread& thread, std::optional<int> kernel = std::nullopt);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_INSPECT_LIVE_GPU_H_
