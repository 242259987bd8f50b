#include "client/lib/faults/dump_explainer.h"

#include <algorithm>

#include "client/lib/faults/fault_explainer.h"

namespace jdbg::faults {
namespace {

// The search for a culprit goes no further. Warps that fault at once are mostly alike.
constexpr size_t kMaxWarpsExamined = 64;
constexpr int kMaxGroupsWithSource = 64;

bool HasFaulted(const Warp& warp) {
  return (warp.exception != 0 || warp.is_trapped) &&
         std::ranges::any_of(warp.lanes, &Lane::is_active);
}

auto Rank(const Index3& block, const Index3& thread) {
  return std::pair(block.Rank(), thread.Rank());
}

bool ComesFirst(const Warp& a, const Warp& b) {
  return Rank(a.block, a.lanes.front().thread) < Rank(b.block, b.lanes.front().thread);
}

// A warp that has reached a barrier runs on until it would use memory or branch, and waits there.
// From Volta on the low bits of an instruction show those, which explains a hang without nvdisasm.
std::optional<uint64_t> FindBarrierBefore(const Cubin& cubin, uint64_t pc) {
  constexpr int kBarrier = 0x11d;
  constexpr int kLoadConstant = 0x182;
  const Cubin::Function* const function = cubin.FunctionAt(pc);
  const auto opcode = [&](uint64_t at) {
    return Load<uint16_t>(function->code, at - function->address) & 0x1ff;
  };
  const auto waits = [&](uint64_t at) {
    const int code = opcode(at);
    return (code >= 0x140 && code < 0x160) ||
           (code >= 0x180 && code < 0x1b0 && code != kLoadConstant);
  };
  for (uint64_t at = pc; cubin.sm() >= 70 && at > function->address;) {
    at -= cubin.instruction_bytes();
    if (opcode(at) == kBarrier) return at;
    if (waits(at) || !waits(pc)) break;
  }
  return std::nullopt;
}

// Warps that fault at once can do so in several ways.
class FaultTally {
 public:
  void Add(const Warp& warp) {
    ++total_;
    Way& way = ways_[{warp.exception, warp.error_pc}];
    ++way.count;
    const auto place = std::ranges::upper_bound(way.lowest, warp, ComesFirst);
    if (place != way.lowest.end() || way.lowest.size() < kMaxWarpsExamined)
      way.lowest.insert(place, warp);
    if (way.lowest.size() > kMaxWarpsExamined) way.lowest.pop_back();
  }

  uint32_t total() const { return total_; }
  size_t ways() const { return ways_.size(); }

  // The lowest warps of the commonest way. One that names its instruction says more than any other.
  std::vector<Warp> Commonest() const {
    const auto weight = [](const auto& entry) {
      return std::pair(entry.first.second.has_value(), entry.second.count);
    };
    return ways_.empty() ? std::vector<Warp>()
                         : std::ranges::max_element(ways_, {}, weight)->second.lowest;
  }

 private:
  struct Way {
    uint32_t count = 0;
    std::vector<Warp> lowest;
  };

  std::map<std::pair<uint32_t, std::optional<uint64_t>>, Way> ways_;
  uint32_t total_ = 0;
};

class ThreadGrouper {
 public:
  explicit ThreadGrouper(DumpState& dump) : dump_(dump) {}

  void Add(const Warp& warp) {
    const bool has_faulted = HasFaulted(warp);
    std::map<uint64_t, Group*> groups_by_pc;
    for (const Lane& lane : warp.lanes) {
      Group*& group = groups_by_pc[lane.pc];
      if (group == nullptr) group = &GroupOf(warp, lane, has_faulted && lane.is_active);
      if (group->threads++ == 0 ||
          Rank(warp.block, lane.thread) < Rank(group->block, group->thread)) {
        group->block = warp.block;
        group->thread = lane.thread;
      }
    }
  }

  std::vector<v1::ThreadGroup> Finish() const {
    std::vector<v1::ThreadGroup> groups;
    for (const auto& [key, group] : groups_) {
      v1::ThreadGroup& added = groups.emplace_back(group.description);
      added.set_threads(group.threads);
      *added.mutable_first_block() = group.block.ToProto();
      *added.mutable_first_thread() = group.thread.ToProto();
    }
    std::ranges::stable_sort(groups, std::greater(), &v1::ThreadGroup::threads);
    return groups;
  }

 private:
  struct Group {
    v1::ThreadGroup description;
    uint32_t threads = 0;
    Index3 block;
    Index3 thread;
  };
  struct Place {
    v1::Frame frame;
    bool at_barrier = false;
  };

  const Place& PlaceOf(uint64_t pc, const std::vector<uint64_t>& callers) {
    const auto [known, is_new] = places_.try_emplace({pc, callers});
    Place& place = known->second;
    if (!is_new) return place;
    const Cubin* const cubin = dump_.CubinAt(pc);
    const std::optional<uint64_t> barrier =
        cubin == nullptr ? std::nullopt : FindBarrierBefore(*cubin, pc);
    place.at_barrier = barrier.has_value();
    place.frame = UsersFrame(CallChain(dump_, barrier.value_or(pc), callers));
    return place;
  }

  Group& GroupOf(const Warp& warp, const Lane& lane, bool has_faulted) {
    const Place* place = &PlaceOf(lane.pc, {});
    if (IsHelper(place->frame)) place = &PlaceOf(lane.pc, dump_.ReturnAddresses(warp, lane));
    const v1::Frame& frame = place->frame;
    const auto [found, is_new] = groups_.try_emplace(
        {warp.launch->kernel(), frame.has_location() ? frame.location().file() : frame.pc(),
         frame.location().line(), place->at_barrier, has_faulted});
    v1::ThreadGroup& description = found->second.description;
    if (is_new) {
      description.set_kernel(warp.launch->kernel());
      *description.mutable_frame() = frame;
      description.set_at_barrier(place->at_barrier);
      description.set_faulted(has_faulted);
    }
    return found->second;
  }

  DumpState& dump_;
  std::map<std::pair<uint64_t, std::vector<uint64_t>>, Place> places_;
  std::map<std::tuple<std::string, std::string, uint32_t, bool, bool>, Group> groups_;
};

}  // namespace

v1::Explanation ExplainDump(DumpState& dump, const SourceFinder& sources,
                            std::vector<std::string>* arguments) {
  ThreadGrouper grouper(dump);
  FaultTally tally;
  dump.ForEachWarp([&](const Warp& warp) {
    grouper.Add(warp);
    if (HasFaulted(warp)) tally.Add(warp);
  });
  std::vector<Warp> faulted = tally.Commonest();
  if (faulted.empty()) {
    if (const std::optional<Warp> ended = dump.FindEndedWarp()) faulted.push_back(*ended);
  }

  v1::Explanation explanation;
  explanation.set_device(dump.DeviceName());
  for (const v1::KernelLaunch& launch : dump.Launches()) *explanation.add_kernels() = launch;
  for (v1::ThreadGroup& group : grouper.Finish()) {
    if (explanation.thread_groups_size() < kMaxGroupsWithSource) {
      group.set_source_line(sources.Line(group.frame().location()));
    }
    *explanation.add_thread_groups() = group;
  }
  if (!faulted.empty()) {
    ExplainFault(dump, faulted, sources, explanation);
    explanation.mutable_fault()->set_faulted_warps(std::max(tally.total(), 1U));
    if (tally.ways() > 1)
      explanation.add_notes(
          "Some warps faulted in another way, or at another instruction. This is the most common "
          "fault.");
  } else if (!explanation.thread_groups().empty() &&
             !explanation.thread_groups(0).frame().has_location()) {
    explanation.add_notes(NoLinesNoteFor(explanation.thread_groups(0).kernel()));
  }
  if (faulted.empty() && !dump.RecordsEndedWarps()) explanation.add_notes(kUnrecordedFaultNote);
  if (arguments != nullptr)
    *arguments = faulted.empty() ? dump.ArgumentsOfLaunches() : dump.ArgumentsOf(faulted);
  return explanation;
}

}  // namespace jdbg::faults
