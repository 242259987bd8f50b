#include "client/lib/faults/lane_addresses.h"

#include <algorithm>

namespace jdbg::faults {
namespace {

constexpr size_t kMaxCallsFollowed = 3;

sass::Index AsIndex(const Index3& index) { return {index.x, index.y, index.z}; }
sass::Index AsIndex(const v1::Dim3& size) { return {size.x(), size.y(), size.z()}; }

}  // namespace

absl::StatusOr<AddressFinder> AddressFinder::Create(GpuState& gpu, const Warp& warp) {
  const uint64_t error_pc = warp.error_pc.value_or(0);
  ASSIGN_OR_RETURN(const CodePlace place, gpu.CodeAt(error_pc));
  AddressFinder finder(gpu, warp);
  finder.code_ = place.code;
  finder.position_ = place.position;
  const Cubin& cubin = *gpu.CubinAt(error_pc);
  finder.sm_ = cubin.sm();
  for (const Lane& lane : ActiveLanes(warp)) {
    Group& group = finder.groups_[lane.pc];
    group.lanes.push_back(lane);
    if (!group.stops.empty()) continue;
    group.stops = {lane.pc};
    for (const uint64_t back : gpu.ReturnAddresses(warp, lane))
      group.stops.push_back(back - cubin.instruction_bytes());
  }
  return finder;
}

bool AddressFinder::IsInKernel(uint64_t pc) const {
  const Cubin::Function* const function = gpu_.CubinAt(pc)->FunctionAt(pc);
  return function != nullptr && function->is_kernel;
}

AddressFinder::History AddressFinder::Retrace(const Group& group, sass::Trust trust) {
  History history;
  for (size_t depth = 0; depth < group.stops.size() && depth <= kMaxCallsFollowed; ++depth) {
    const absl::StatusOr<CodePlace> stop = gpu_.CodeAt(group.stops[depth]);
    if (!stop.ok()) break;
    const bool is_faulting_function = stop->code == code_;
    const sass::Way& way = stop->code->WayBetween(
        is_faulting_function ? std::optional(position_) : std::nullopt, stop->position);
    // The driver cannot always unwind optimised code, so a function may seem to have no caller.
    const bool is_in_kernel = depth + 1 == group.stops.size() && IsInKernel(group.stops[depth]);
    if (!way.exists && is_faulting_function && is_in_kernel) return {.may_have_run = false};
    if (!way.exists) break;
    history.written |= ListWrites(*stop->code, way, trust);
    history.has_run &= way.is_only_way;
    history.is_complete &= way.is_straight && way.is_only_way;
    if (!is_faulting_function) continue;
    // A warp waits for what it reads. But it leaves a write behind, and may call or branch again.
    const bool waits = instruction().writes.any();
    history.is_complete &=
        !way.can_repeat &&
        (waits || (is_in_kernel && ActiveLanes(warp_).size() == warp_.lanes.size()));
    return history;
  }
  // It has returned from the function, and may have left that one's registers as they were.
  if (trust == sass::Trust::kAnyWay) history.written.set();
  history.has_run = history.is_complete = false;
  return history;
}

sass::ThreadFacts AddressFinder::FactsOf(Group& group, size_t member) {
  const auto read_register = [this, &group, member](sass::Register one) -> std::optional<uint32_t> {
    // Lanes that have gone another way may have changed it.
    if (one.is_uniform() && groups_.size() > 1) return std::nullopt;
    const auto [values, is_new] = group.registers.try_emplace(one.index());
    if (is_new) values->second = gpu_.ReadRegister(warp_, group.lanes, one.Name());
    if (member >= values->second.size()) return std::nullopt;
    return values->second[member];
  };
  const auto read_argument = [this](uint32_t offset) {
    const auto [value, is_new] = arguments_.try_emplace(offset);
    if (is_new) value->second = gpu_.ReadArgument(warp_, offset);
    return value->second;
  };
  return {sm_,
          AsIndex(group.lanes[member].thread),
          AsIndex(warp_.block),
          AsIndex(warp_.launch->block_size()),
          AsIndex(warp_.launch->grid_size()),
          read_register,
          read_argument};
}

WarpAddresses AddressFinder::Find(const sass::MemoryUse& use, sass::Trust trust) {
  const auto wide = std::ranges::find(use.terms, true, &sass::MemoryUse::Term::is_wide);
  WarpAddresses found;
  for (auto& [pc, group] : groups_) {
    const History history = Retrace(group, trust);
    if (!history.may_have_run) continue;
    found.is_complete &= history.is_complete;
    for (size_t i = 0; i < group.lanes.size(); ++i) {
      const sass::ThreadFacts facts = FactsOf(group, i);
      sass::Recomputer values(*code_, position_, history.written, trust, facts);
      const std::optional<bool> has_run = values.HasRun();
      if (has_run == false || group.lanes[i].number >= use.lanes) continue;
      LaneAddress& one = found.lanes.emplace_back(LaneAddress{group.lanes[i], values.Address(use)});
      one.is_certain = has_run && history.has_run && trust == sass::Trust::kAnyWay;
      one.is_recomputed = values.has_recomputed();
      if (wide != use.terms.end()) one.upper_half = values.Value(wide->low.Next());
      if (const std::optional<sass::Operand>& result = instruction().result;
          trust != sass::Trust::kAnyWay && result &&
          result->kind == sass::Operand::Kind::kRegister &&
          !history.written[result->source.index()])
        one.result = facts.read_register(result->source);
      found.is_complete &= one.is_certain && one.address;
    }
  }
  std::ranges::sort(found.lanes, {}, [](const LaneAddress& one) { return one.lane.number; });
  return found;
}

}  // namespace jdbg::faults
