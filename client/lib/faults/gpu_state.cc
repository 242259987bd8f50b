#include "client/lib/faults/gpu_state.h"

#include <algorithm>

namespace jdbg::faults {

std::vector<Lane> ActiveLanes(const Warp& warp) {
  std::vector<Lane> active;
  std::ranges::copy_if(warp.lanes, std::back_inserter(active), &Lane::is_active);
  return active;
}

absl::StatusOr<CodePlace> GpuState::CodeAt(uint64_t pc) {
  const absl::Status unknown = absl::NotFoundError("the warp is in unknown code");
  Cubin* const cubin = CubinAt(pc);
  if (cubin == nullptr) return unknown;
  const Cubin::Function& function = *cubin->FunctionAt(pc);
  const absl::StatusOr<Listing>& listing = cubin->ListingOf(function);
  RETURN_IF_ERROR(listing.status());
  sass::FlowGraph& code = functions_.try_emplace(&function, *listing).first->second;
  const std::optional<size_t> position = code.PositionOf(pc - function.address);
  if (!position) return unknown;
  return CodePlace{&code, *position};
}

bool IsInAny(const std::vector<v1::AddressRange>& ranges, uint64_t address) {
  return std::ranges::any_of(ranges, [&](const v1::AddressRange& range) {
    return address >= range.start() && address < range.end();
  });
}

}  // namespace jdbg::faults
