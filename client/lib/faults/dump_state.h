#ifndef JDBG_CLIENT_LIB_FAULTS_DUMP_STATE_H_
#define JDBG_CLIENT_LIB_FAULTS_DUMP_STATE_H_

#include <deque>
#include <map>
#include <memory>

#include "client/lib/faults/dump_file.h"
#include "client/lib/faults/gpu_state.h"

namespace jdbg::faults {

// The GPU that a dump shows.
class DumpState final : public GpuState {
 public:
  // `mapped` has the addresses of the process, and `allocated` its live allocations, if they are
  // known.
  DumpState(DumpFile file, std::vector<v1::AddressRange> mapped,
            std::vector<v1::AddressRange> allocated = {});

  // "NVIDIA H100 80GB HBM3 (sm_90)"
  std::string DeviceName() const;
  std::vector<v1::KernelLaunch> Launches() const;
  // The bytes of their parameters.
  std::vector<std::string> ArgumentsOfLaunches() const;
  // The same for these warps' one launch. Empty if they have several.
  std::vector<std::string> ArgumentsOf(const std::vector<Warp>& warps) const;
  void ForEachWarp(const std::function<void(const Warp&)>& visit) const;
  // What an SM remembers of a warp that faulted and then ended. It has no lanes.
  std::optional<Warp> FindEndedWarp();
  // Not before driver r555.
  bool RecordsEndedWarps() const;
  // Opens every module.
  std::vector<Cubin*> Cubins();

  Cubin* CubinAt(uint64_t pc) override;
  std::vector<uint64_t> ReturnAddresses(const Warp& warp, const Lane& lane) override;
  std::vector<uint32_t> ReadRegister(const Warp& warp, const std::vector<Lane>& lanes,
                                     const std::string& name) override;
  std::optional<uint32_t> ReadArgument(const Warp& warp, uint32_t offset) override;
  std::vector<AddressFacts> ClassifyAddresses(const Warp& warp, const std::vector<Lane>& lanes,
                                              Space space,
                                              const std::vector<uint64_t>& addresses) override;

 private:
  using Section = DumpFile::Section;

  struct Grid {
    v1::KernelLaunch launch;
    uint64_t entry_pc = 0;
    uint64_t shared_window = 0;
    uint64_t local_window = 0;
    Section parameters;
  };

  void ReadGrids();
  // Returns whether there was one left to open.
  bool OpenNextCubin();
  // These take a warp's handle, which is the index of its table of lanes.
  const Grid& GridOf(uint32_t handle) const;
  Section PartOfLane(Part part, uint32_t handle, const Lane& lane) const;
  AddressFacts ClassifyGlobal(const Grid& grid, uint64_t address) const;
  bool IsMappedOnHost(uint64_t address) const;

  const DumpFile file_;
  const std::vector<v1::AddressRange> mapped_;
  const std::vector<v1::AddressRange> allocated_;
  // By device and id.
  std::map<std::pair<uint32_t, uint64_t>, Grid> grids_;
  // A program can have hundreds of modules, so they are opened only until the code is found. Those
  // of running kernels are first.
  std::deque<Section> unopened_;
  std::vector<std::unique_ptr<Cubin>> cubins_;
};

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_DUMP_STATE_H_
