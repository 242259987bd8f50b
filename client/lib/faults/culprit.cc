#include "client/lib/faults/culprit.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/lib/faults/control_flow.h"

namespace jdbg::faults {
namespace {

using Verdict = AddressFacts::Verdict;

// No memory is ever mapped this low.
constexpr uint64_t kNullBytes = uint64_t{64} << 10;
// Addresses in one page are all valid or all not.
constexpr uint64_t kPageBytes = 4096;
constexpr size_t kMaxCallsFollowed = 3;

absl::Status Unknowable(absl::string_view why) { return absl::FailedPreconditionError(why); }

// What the warp has run since its fault.
struct History {
  bool MayHaveWritten(const std::string& name) const {
    return std::ranges::any_of(since, [&](const Instruction& one) { return one.MayWrite(name); });
  }

  // The faulting instruction is the first.
  std::vector<Instruction> since;
  // The active lanes are all that ran it, and their last run of it is the one that faulted.
  bool is_complete = true;
};

absl::StatusOr<ControlFlowPath> PathIn(GpuState& gpu, std::optional<uint64_t> start,
                                       uint64_t stop) {
  Cubin* const cubin = gpu.CubinAt(stop);
  if (cubin == nullptr) return Unknowable("the warp has run on into unknown code");
  const Cubin::Function& function = *cubin->FunctionAt(stop);
  ASSIGN_OR_RETURN(const Listing listing, cubin->ListingOf(function));
  if (start) *start -= function.address;
  return FindControlFlowPath(listing, start, stop - function.address);
}

absl::StatusOr<History> Retrace(GpuState& gpu, const Warp& warp, uint64_t error_pc) {
  const std::vector<Lane> active = ActiveLanes(warp);
  Cubin& cubin = *gpu.CubinAt(error_pc);
  const Cubin::Function* const function = cubin.FunctionAt(error_pc);
  ASSIGN_OR_RETURN(const std::string text, cubin.InstructionAt(error_pc));
  History history{.since = {Instruction(text)}};
  if (!history.since.front().memory_use())
    return Unknowable("jdbg cannot work out this instruction's address");

  // Where the warp stands in each function, from the innermost.
  std::vector<uint64_t> stops = {active.front().pc};
  for (const uint64_t back : gpu.ReturnAddresses(warp, active.front())) {
    stops.push_back(back - cubin.instruction_bytes());
  }
  for (size_t depth = 0; depth < stops.size() && depth <= kMaxCallsFollowed; ++depth) {
    const bool is_faulting_function = cubin.FunctionAt(stops[depth]) == function;
    ASSIGN_OR_RETURN(
        const ControlFlowPath path,
        PathIn(gpu, is_faulting_function ? std::optional(error_pc) : std::nullopt, stops[depth]));
    if (!path.is_only_way)
      return Unknowable(
          "the warp has run on to where threads that skipped the instruction join it");
    history.since.insert(history.since.end(), path.instructions.begin(), path.instructions.end());
    history.is_complete &= path.is_straight;
    if (!is_faulting_function) continue;
    // A warp waits for what it reads. But it leaves a write behind, and may go round and write
    // again.
    const bool can_run_again = path.can_repeat || depth + 1 < stops.size();
    history.is_complete &= history.since.front().has_result() ||
                           (!can_run_again && active.size() == warp.lanes.size());
    return history;
  }
  return Unknowable("the warp has run on out of the function");
}

// Reads the registers of the lanes, if they are as they were at the fault.
class RegisterReader {
 public:
  RegisterReader(GpuState& gpu, const Warp& warp, History history)
      : gpu_(gpu), warp_(warp), history_(std::move(history)), lanes_(ActiveLanes(warp)) {}

  const std::vector<Lane>& lanes() const { return lanes_; }

  absl::Status DropLanesThatSkipped(const Instruction& instruction) {
    if (instruction.guard().empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::vector<uint32_t> values, Read(instruction.guard()));
    std::vector<Lane> kept;
    for (size_t i = 0; i < lanes_.size(); ++i) {
      if ((values[i] != 0) != instruction.is_guard_negated()) kept.push_back(lanes_[i]);
    }
    if (kept.empty())
      return Unknowable("the threads that ran the instruction are no longer running");
    lanes_ = kept;
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<uint64_t>> Addresses(const MemoryUse& use) const {
    std::vector<uint64_t> addresses(lanes_.size(), use.offset);
    bool is_wide = false;
    for (const MemoryUse::Term& term : use.terms) {
      is_wide |= !term.high.empty();
      std::vector<uint32_t> high(lanes_.size());
      if (!term.high.empty()) {
        ASSIGN_OR_RETURN(high, Read(term.high));
      }
      const absl::StatusOr<std::vector<uint32_t>> low = Read(term.low);
      if (!low.ok() && !term.high.empty() && std::ranges::count(high, 0U) == std::ssize(high)) {
        return Unknowable(
            absl::StrCat(low.status().message(), "; its upper half is 0, as with a null pointer"));
      }
      RETURN_IF_ERROR(low.status());
      for (size_t i = 0; i < lanes_.size(); ++i) {
        addresses[i] += (uint64_t{high[i]} << 32 | (*low)[i]) * term.scale;
      }
    }
    for (uint64_t& address : addresses) address &= is_wide ? UINT64_MAX : UINT32_MAX;
    return addresses;
  }

 private:
  absl::StatusOr<std::vector<uint32_t>> Read(const std::string& name) const {
    if (history_.MayHaveWritten(name)) {
      return Unknowable(
          absl::StrCat(name, ", which the instruction used, has been overwritten since"));
    }
    std::vector<uint32_t> values = gpu_.ReadRegister(warp_, lanes_, name);
    if (values.size() != lanes_.size()) return Unknowable(name + " cannot be read");
    return values;
  }

  GpuState& gpu_;
  const Warp& warp_;
  const History history_;
  std::vector<Lane> lanes_;
};

// Adds what the address alone shows.
void Judge(v1::Fault::Kind kind, uint32_t bytes, uint64_t address, AddressFacts& facts) {
  if (kind == v1::Fault::MISALIGNED_ADDRESS) {
    facts.verdict = address % bytes == 0 ? Verdict::kValid : Verdict::kInvalid;
    facts.whereabouts = absl::StrCat(Count(address % bytes, "byte"), " past a multiple of ", bytes);
  } else if (facts.space == Space::kGlobal && address < kNullBytes) {
    facts.verdict = Verdict::kInvalid;
    facts.whereabouts =
        address == 0 ? "a null pointer" : absl::StrCat("a null pointer plus ", address);
  }
}

v1::MemoryAccess DescribeAccess(const MemoryUse& use, uint64_t address, const AddressFacts& facts) {
  v1::MemoryAccess access;
  access.set_operation(use.operation);
  access.set_bytes(use.bytes);
  access.set_space(facts.space == Space::kShared  ? "shared"
                   : facts.space == Space::kLocal ? "local"
                                                  : "global");
  access.set_address(Hex(address));
  access.set_problem(facts.whereabouts);
  return access;
}

absl::StatusOr<Culprit> Investigate(GpuState& gpu, const Warp& warp, v1::Fault::Kind kind) {
  ASSIGN_OR_RETURN(const History history, Retrace(gpu, warp, warp.error_pc.value_or(0)));
  const MemoryUse use = history.since.front().memory_use().value_or(MemoryUse());
  RegisterReader registers(gpu, warp, history);
  RETURN_IF_ERROR(registers.DropLanesThatSkipped(history.since.front()));
  ASSIGN_OR_RETURN(const std::vector<uint64_t> addresses, registers.Addresses(use));
  std::vector<AddressFacts> facts =
      gpu.ClassifyAddresses(warp, registers.lanes(), use.space, addresses);

  std::vector<size_t> invalid;
  std::vector<size_t> doubtful;
  std::set<uint64_t> doubtful_pages;
  for (size_t i = 0; i < addresses.size(); ++i) {
    Judge(kind, use.bytes, addresses[i], facts[i]);
    if (facts[i].verdict == Verdict::kInvalid) invalid.push_back(i);
    if (facts[i].verdict != Verdict::kUnknown) continue;
    doubtful.push_back(i);
    doubtful_pages.insert(addresses[i] / kPageBytes);
  }
  const auto blame = [&](const std::vector<size_t>& guilty, bool is_exact, std::string evidence) {
    if (guilty.size() > 1)
      absl::StrAppend(&evidence, "; so it is with ", Count(guilty.size() - 1, "other thread"),
                      " of its warp");
    const size_t first = guilty.front();
    return Culprit{registers.lanes()[first], is_exact, evidence,
                   DescribeAccess(use, addresses[first], facts[first])};
  };
  if (!invalid.empty()) return blame(invalid, true, "its registers hold the bad address");
  if (!history.is_complete || doubtful.empty()) {
    return Unknowable("the warp has run on, and no thread's address is now known to be bad");
  }
  const bool is_local = facts[doubtful.front()].space != Space::kGlobal;
  if (doubtful_pages.size() == 1 && (!is_local || doubtful.size() == 1)) {
    return blame(doubtful, true, "no other address in its warp can be the bad one");
  }
  if (doubtful.size() < addresses.size())
    return blame(doubtful, false, "its address is in no allocation that the dump lists");
  return Unknowable(
      "their addresses lie in several pages, and the dump does not show which are allocated");
}

}  // namespace

std::vector<Lane> ActiveLanes(const Warp& warp) {
  std::vector<Lane> active;
  std::ranges::copy_if(warp.lanes, std::back_inserter(active), &Lane::is_active);
  return active;
}

Culprit FindCulprit(GpuState& gpu, const Warp& warp, v1::Fault::Kind kind) {
  const absl::StatusOr<Culprit> culprit = Investigate(gpu, warp, kind);
  return culprit.value_or(Culprit{.lane = ActiveLanes(warp).front(),
                                  .evidence = std::string(culprit.status().message())});
}

}  // namespace jdbg::faults
