#include "client/lib/faults/dump_state.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/lib/symbols/names.h"

namespace jdbg::faults {
namespace {

using Verdict = AddressFacts::Verdict;

// The starts of the tables' entries, as far as they are used.

struct DeviceEntry {
  uint64_t name;
  uint64_t type;
  uint64_t architecture;
};

struct ContextEntry {
  uint64_t id;
  uint64_t shared_window;
  uint64_t local_window;
};

struct GridEntry {
  uint64_t id;
  uint64_t context;
  uint64_t function;
  uint64_t entry_pc;
  uint64_t module;
  std::array<uint32_t, 8> unused;
  Index3 grid_size;
  Index3 block_size;
};

struct SmEntry {
  uint64_t id;
  uint32_t exception;
  uint32_t has_error_pc;
  uint64_t error_pc;
};

struct BlockEntry {
  uint64_t grid;
  Index3 index;
};

struct WarpEntry {
  uint64_t error_pc;
  uint32_t id;
  uint32_t valid_lanes;
  uint32_t active_lanes;
  uint32_t is_broken;
  uint32_t has_error_pc;
};

struct LaneEntry {
  uint64_t pc;
  uint64_t offset;
  uint32_t number;
  Index3 thread;
  uint32_t exception;
};

struct CallEntry {
  uint64_t offset;
  uint64_t return_address;
};

struct MetadataEntry {
  uint64_t generator;
  std::array<uint32_t, 4> versions;
  uint32_t flags;
};

constexpr uint32_t kSkippedGlobalMemory = 2;
constexpr uint64_t kLanesPerWarp = 32;
constexpr uint64_t kMaxEntries = 4096;
constexpr uint64_t kMaxCalls = 1024;
constexpr uint64_t kMaxParameterBytes = 32 << 10;
// A generic address in one of two windows means shared or local memory.
constexpr uint64_t kWindowBytes = uint64_t{16} << 20;
// The GPU checks shared memory in steps of up to this.
constexpr uint64_t kSharedStep = 1024;
constexpr uint64_t kAddressLimit = uint64_t{1} << 57;

// "4 bytes past the end of WHAT"
std::string Beside(uint64_t address, uint64_t start, uint64_t end, absl::string_view what) {
  const uint64_t bytes = address < start ? start - address : address - end;
  const std::string distance =
      Count(bytes, "byte") + (bytes < 1'000'000 ? "" : " (" + FormatBytes(bytes) + ")");
  if (address < start) return absl::StrCat(distance, " before ", what);
  return absl::StrCat(bytes == 0 ? "just" : distance,
                      start == end ? " after " : " past the end of ", what);
}

uint64_t Distance(uint64_t address, uint64_t start, uint64_t end) {
  return address < start ? start - address : address - std::min(address, end);
}

AddressFacts ClassifyShared(const DumpFile::Section& memory, uint64_t offset) {
  AddressFacts facts{.space = Space::kShared};
  // A lightweight dump does not show its size, but no GPU has this much.
  constexpr uint64_t kMostSharedBytes = 256 << 10;
  if (memory.index == 0 && offset % kWindowBytes >= kMostSharedBytes) {
    facts.verdict = Verdict::kInvalid;
    facts.whereabouts = "past the end of any block's shared memory";
  }
  // The top byte can name another block of the cluster.
  if (memory.index == 0 || (offset >= kWindowBytes && offset % kWindowBytes < memory.size))
    return facts;
  if (offset < memory.size) facts.verdict = Verdict::kValid;
  if (offset >= memory.size + kSharedStep) facts.verdict = Verdict::kInvalid;
  facts.whereabouts = Beside(offset, 0, memory.size, "the block's shared memory");
  return facts;
}

AddressFacts ClassifyLocal(const DumpFile::Section& memory, uint64_t offset) {
  AddressFacts facts{.space = Space::kLocal};
  if (memory.size == 0) return facts;
  // The GPU ignores the top byte.
  offset %= kWindowBytes;
  if (offset - memory.address < memory.size) facts.verdict = Verdict::kValid;
  if (offset < memory.address) facts.verdict = Verdict::kInvalid;
  facts.whereabouts =
      Beside(offset, memory.address, memory.address + memory.size, "the thread's stack");
  return facts;
}

}  // namespace

DumpState::DumpState(DumpFile file, std::vector<v1::AddressRange> mapped,
                     std::vector<v1::AddressRange> allocated)
    : file_(std::move(file)),
      mapped_(std::move(mapped)),
      allocated_(std::move(allocated)),
      unopened_(file_.All(Part::kLoadedCubin).begin(), file_.All(Part::kLoadedCubin).end()) {
  ReadGrids();
}

void DumpState::ReadGrids() {
  std::map<uint64_t, ContextEntry> contexts;
  for (const Section& table : file_.All(Part::kContexts)) {
    for (const ContextEntry& context : file_.Entries<ContextEntry>(table, kMaxEntries))
      contexts[context.id] = context;
  }
  std::map<uint64_t, uint32_t> cubins_by_module;
  for (const Section& cubin : unopened_) {
    cubins_by_module[file_.EntryOf<uint64_t>(file_.At(cubin.parent), cubin.parent_entry)] =
        cubin.index;
  }
  for (const Section& table : file_.All(Part::kGrids)) {
    uint32_t position = 0;
    for (const GridEntry& entry : file_.Entries<GridEntry>(
             table, kMaxEntries - std::min<uint64_t>(grids_.size(), kMaxEntries))) {
      const auto own =
          std::ranges::find(unopened_, cubins_by_module[entry.module], &Section::index);
      if (own != unopened_.end()) std::iter_swap(own, unopened_.begin());
      Grid& grid = grids_[{table.parent_entry, entry.id}];
      grid = {.entry_pc = entry.entry_pc,
              .shared_window = contexts[entry.context].shared_window,
              .local_window = contexts[entry.context].local_window,
              .parameters = file_.Child(Part::kParameters, table.index, position++)};
      if (const Cubin* const cubin = CubinAt(entry.entry_pc)) {
        grid.launch.set_kernel(Demangle(cubin->FunctionAt(entry.entry_pc)->symbol));
      }
      *grid.launch.mutable_grid_size() = entry.grid_size.ToProto();
      *grid.launch.mutable_block_size() = entry.block_size.ToProto();
    }
  }
}

std::string DumpState::DeviceName() const {
  const auto device = file_.EntryOf<DeviceEntry>(file_.All(Part::kDevices).front(),
                                                 grids_.empty() ? 0 : grids_.begin()->first.first);
  return absl::StrCat(file_.Name(device.name), " (", file_.Name(device.architecture), ")");
}

std::vector<v1::KernelLaunch> DumpState::Launches() const {
  std::vector<v1::KernelLaunch> launches;
  launches.reserve(grids_.size());
  for (const auto& [id, grid] : grids_) launches.push_back(grid.launch);
  return launches;
}

std::vector<std::string> DumpState::ArgumentsOfLaunches() const {
  std::vector<std::string> arguments;
  arguments.reserve(grids_.size());
  for (const auto& [id, grid] : grids_)
    arguments.push_back(file_.Bytes(grid.parameters, kMaxParameterBytes));
  return arguments;
}

std::vector<std::string> DumpState::ArgumentsOf(const std::vector<Warp>& warps) const {
  for (const auto& [id, grid] : grids_) {
    if (std::ranges::count(warps, &grid.launch, &Warp::launch) == std::ssize(warps))
      return {file_.Bytes(grid.parameters, kMaxParameterBytes)};
  }
  return {};
}

const DumpState::Grid& DumpState::GridOf(uint32_t handle) const {
  static const Grid& unknown = *new Grid;
  const Section warps = file_.At(file_.At(handle).parent);
  const Section blocks = file_.At(warps.parent);
  const auto grid = grids_.find({file_.At(blocks.parent).parent_entry,
                                 file_.EntryOf<BlockEntry>(blocks, warps.parent_entry).grid});
  return grid == grids_.end() ? unknown : grid->second;
}

void DumpState::ForEachWarp(const std::function<void(const Warp&)>& visit) const {
  for (const Section& lanes : file_.All(Part::kLanes)) {
    const Section warps = file_.At(lanes.parent);
    const auto entry = file_.EntryOf<WarpEntry>(warps, lanes.parent_entry);
    Warp warp{.launch = &GridOf(lanes.index).launch,
              .block = file_.EntryOf<BlockEntry>(file_.At(warps.parent), warps.parent_entry).index,
              .is_trapped = entry.is_broken != 0,
              .handle = lanes.index};
    if (entry.has_error_pc != 0) warp.error_pc = entry.error_pc;
    const std::vector<LaneEntry> entries = file_.Entries<LaneEntry>(lanes, kLanesPerWarp);
    for (const LaneEntry& lane : entries) warp.exception = std::max(warp.exception, lane.exception);
    for (const LaneEntry& lane : entries) {
      const bool runs = (entry.active_lanes >> (lane.number % kLanesPerWarp) & 1) != 0;
      warp.lanes.push_back(
          {lane.number, lane.thread, lane.pc, warp.exception != 0 ? lane.exception != 0 : runs});
    }
    if (!warp.lanes.empty()) visit(warp);
  }
}

bool DumpState::RecordsEndedWarps() const {
  return std::ranges::none_of(file_.All(Part::kSms), [](const Section& table) {
    return table.entry_size <= sizeof(SmEntry::id);
  });
}

std::optional<Warp> DumpState::FindEndedWarp() {
  for (const Section& table : file_.All(Part::kSms)) {
    for (const SmEntry& sm : file_.Entries<SmEntry>(table, kMaxEntries)) {
      if (sm.exception == 0) continue;
      Warp warp{.exception = sm.exception};
      if (sm.has_error_pc != 0) warp.error_pc = sm.error_pc;
      if (grids_.size() == 1) warp.launch = &grids_.begin()->second.launch;
      // The kernel that faulted may be over, and another be running.
      const Cubin* const cubin = CubinAt(sm.error_pc);
      if (cubin != nullptr && warp.launch != nullptr &&
          cubin->FunctionAt(sm.error_pc)->section_address != grids_.begin()->second.entry_pc) {
        warp.launch = nullptr;
      }
      return warp;
    }
  }
  return std::nullopt;
}

bool DumpState::OpenNextCubin() {
  if (unopened_.empty()) return false;
  auto cubin = Cubin::Parse(file_.Bytes(unopened_.front()), Cubin::Origin::kLoaded);
  unopened_.pop_front();
  if (cubin.ok() && !(*cubin)->functions().empty()) cubins_.push_back(*std::move(cubin));
  return true;
}

std::vector<Cubin*> DumpState::Cubins() {
  while (OpenNextCubin()) {
  }
  std::vector<Cubin*> cubins;
  cubins.reserve(cubins_.size());
  for (const std::unique_ptr<Cubin>& cubin : cubins_) cubins.push_back(cubin.get());
  return cubins;
}

Cubin* DumpState::CubinAt(uint64_t pc) {
  size_t next = 0;
  do {
    for (; next < cubins_.size(); ++next) {
      if (cubins_[next]->FunctionAt(pc) != nullptr) return cubins_[next].get();
    }
  } while (pc != 0 && OpenNextCubin());
  return nullptr;
}

DumpFile::Section DumpState::PartOfLane(Part part, uint32_t handle, const Lane& lane) const {
  const std::vector<LaneEntry> lanes = file_.Entries<LaneEntry>(file_.At(handle), kLanesPerWarp);
  return file_.Child(part, handle,
                     std::ranges::find(lanes, lane.number, &LaneEntry::number) - lanes.begin());
}

std::vector<uint64_t> DumpState::ReturnAddresses(const Warp& warp, const Lane& lane) {
  std::vector<uint64_t> addresses;
  for (const CallEntry& call :
       file_.Entries<CallEntry>(PartOfLane(Part::kCallStack, warp.handle, lane), kMaxCalls)) {
    addresses.push_back(call.return_address);
  }
  return addresses;
}

std::vector<uint32_t> DumpState::ReadRegister(const Warp& warp, const std::vector<Lane>& lanes,
                                              const std::string& name) {
  static const LazyRE2 kName = {R"((U?)([RP])(\d{1,3}))"};
  std::string uniform;
  std::string bank;
  uint64_t number = 0;
  if (!RE2::FullMatch(name, *kName, &uniform, &bank, &number)) return {};
  const Section table = file_.At(warp.handle);
  std::vector<uint32_t> values;
  for (const Lane& lane : lanes) {
    Section registers =
        uniform.empty()
            ? PartOfLane(bank == "R" ? Part::kRegisters : Part::kPredicates, warp.handle, lane)
            : file_.Child(bank == "R" ? Part::kUniformRegisters : Part::kUniformPredicates,
                          table.parent, table.parent_entry);
    registers.entry_size = sizeof(uint32_t);
    if (number >= registers.size / registers.entry_size) return {};
    values.push_back(file_.EntryOf<uint32_t>(registers, number));
  }
  return values;
}

std::optional<uint32_t> DumpState::ReadArgument(const Warp& warp, uint32_t offset) {
  const std::string bytes = file_.Bytes(GridOf(warp.handle).parameters, kMaxParameterBytes);
  if (offset + sizeof(uint32_t) > bytes.size()) return std::nullopt;
  return Load<uint32_t>(bytes, offset);
}

bool DumpState::IsMappedOnHost(uint64_t address) const { return IsInAny(mapped_, address); }

// Some GPUs can use any host memory, so an address that the dump does not list may still be valid.
AddressFacts DumpState::ClassifyGlobal(const Grid& grid, uint64_t address) const {
  AddressFacts facts;
  // The driver reserves the GPU's addresses in the process too. The kernel's own shows whether so.
  if (address >= kAddressLimit || (IsMappedOnHost(grid.entry_pc) && !IsMappedOnHost(address))) {
    facts.verdict = Verdict::kInvalid;
  }
  const std::vector<Section>& metadata = file_.All(Part::kMetadata);
  const bool lists_memory =
      metadata.empty() ||
      (file_.EntryOf<MetadataEntry>(metadata.front(), 0).flags & kSkippedGlobalMemory) == 0;
  uint64_t nearest = UINT64_MAX;
  const auto consider = [&](uint64_t start, uint64_t end, const char* what) {
    if (Distance(address, start, end) >= nearest) return;
    nearest = Distance(address, start, end);
    facts.whereabouts = Beside(address, start, end, absl::StrCat(what, Hex(start)));
  };
  if (IsInAny(allocated_, address)) return {.verdict = Verdict::kValid};
  for (const Part part : {Part::kGlobalMemory, Part::kManagedMemory}) {
    for (const Section& memory : file_.All(part)) {
      if (address - memory.address < memory.size) return {.verdict = Verdict::kValid};
      if (lists_memory)
        consider(memory.address, memory.address + memory.size, "the nearest allocated memory, at ");
    }
  }
  const std::string parameters =
      nearest == UINT64_MAX ? file_.Bytes(grid.parameters, kMaxParameterBytes) : "";
  for (size_t at = 0; at + sizeof(uint64_t) <= parameters.size(); at += sizeof(uint64_t)) {
    const auto pointer = Load<uint64_t>(parameters, at);
    if (IsMappedOnHost(pointer))
      consider(pointer, pointer, "the kernel's nearest pointer argument, ");
  }
  return facts;
}

std::vector<AddressFacts> DumpState::ClassifyAddresses(const Warp& warp,
                                                       const std::vector<Lane>& lanes, Space space,
                                                       const std::vector<uint64_t>& addresses) {
  const Grid& grid = GridOf(warp.handle);
  const Section warps = file_.At(file_.At(warp.handle).parent);
  std::vector<AddressFacts> facts;
  for (size_t i = 0; i < lanes.size(); ++i) {
    const auto offset_in = [&](Space wanted, uint64_t window) -> std::optional<uint64_t> {
      if (space == wanted) return addresses[i];
      const bool is_inside =
          space == Space::kGeneric && window != 0 && addresses[i] - window < kWindowBytes;
      return is_inside ? std::optional(addresses[i] - window) : std::nullopt;
    };
    if (const auto shared = offset_in(Space::kShared, grid.shared_window)) {
      facts.push_back(ClassifyShared(
          file_.Child(Part::kSharedMemory, warps.parent, warps.parent_entry), *shared));
    } else if (const auto local = offset_in(Space::kLocal, grid.local_window)) {
      facts.push_back(ClassifyLocal(PartOfLane(Part::kLocalMemory, warp.handle, lanes[i]), *local));
    } else {
      facts.push_back(ClassifyGlobal(grid, addresses[i]));
    }
  }
  return facts;
}

}  // namespace jdbg::faults
