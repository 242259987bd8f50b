#include "client/lib/faults/culprit.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/lib/faults/lane_addresses.h"

namespace jdbg::faults {
namespace {

using Verdict = AddressFacts::Verdict;
using Certainty = Culprit::Certainty;
using sass::MemoryUse;

// No memory is ever mapped this low.
constexpr uint64_t kNullBytes = uint64_t{64} << 10;
// Addresses in one page are all valid or all not.
constexpr uint64_t kPageBytes = 4096;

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

struct Suspect : LaneAddress {
  AddressFacts facts;
};
using Suspects = std::vector<Suspect>;

template <typename Predicate>
Suspects Select(Suspects all, const Predicate& predicate) {
  std::erase_if(all, std::not_fn(predicate));
  return all;
}

bool IsDoubtful(const Suspect& one) { return one.address && one.facts.verdict != Verdict::kValid; }
bool IsInvalid(const Suspect& one) { return one.facts.verdict == Verdict::kInvalid; }
bool IsValid(const Suspect& one) { return one.facts.verdict == Verdict::kValid; }

class Investigation {
 public:
  Investigation(GpuState& gpu, const Warp& warp, v1::Fault::Kind kind, const MemoryUse& use,
                const WarpAddresses& found)
      : use_(use), is_complete_(found.is_complete) {
    std::vector<Lane> lanes;
    std::vector<uint64_t> addresses;
    for (const LaneAddress& one : found.lanes) {
      all_.push_back({one});
      if (!one.address) continue;
      lanes.push_back(one.lane);
      addresses.push_back(*one.address);
    }
    if (lanes.empty()) return;
    const std::vector<AddressFacts> facts =
        gpu.ClassifyAddresses(warp, lanes, use.space, addresses);
    size_t next = 0;
    for (Suspect& one : all_) {
      if (!one.address) continue;
      one.facts = facts.at(next++);
      Judge(kind, use.bytes, *one.address, one.facts);
    }
  }

  std::optional<Culprit> Prove() const {
    const Suspects invalid =
        Select(all_, [](const Suspect& one) { return one.is_certain && IsInvalid(one); });
    if (!invalid.empty()) {
      return Blame(invalid, Certainty::kExact,
                   invalid.front().is_recomputed ? "its recomputed address is bad"
                                                 : "its registers hold the bad address");
    }
    const Suspects doubtful = Select(all_, IsDoubtful);
    std::set<uint64_t> pages;
    for (const Suspect& one : doubtful) pages.insert(one.address.value_or(0) / kPageBytes);
    if (!is_complete_ || pages.size() != 1 ||
        (doubtful.front().facts.space != Space::kGlobal && doubtful.size() > 1))
      return std::nullopt;
    return Blame(doubtful, Certainty::kExact, "no other address in its warp can be the bad one");
  }

  // Registers that only seem to hold addresses are not valid in most of the other lanes.
  std::optional<Culprit> SingleOut() const {
    const Suspects doubtful = Select(all_, IsDoubtful);
    const size_t valid = std::ranges::count_if(all_, IsValid);
    const bool is_sure = std::ranges::all_of(doubtful, &Suspect::is_certain);
    if (doubtful.empty() || valid == 0) return std::nullopt;
    // Lanes that skipped the instruction have any values there.
    if (!is_sure && doubtful.size() > 1) return std::nullopt;
    const Suspects invalid = Select(doubtful, IsInvalid);
    return Blame(invalid.empty() ? doubtful : invalid, Certainty::kLikely,
                 "its address is in no known memory, and those of other threads are");
  }

  std::optional<Culprit> FindOutlier() const {
    std::map<uint32_t, size_t> counts;
    for (const Suspect& one : all_) {
      if (one.upper_half) ++counts[*one.upper_half];
    }
    const auto usual = std::ranges::max_element(counts, {}, [](auto one) { return one.second; });
    if (counts.size() < 2 || usual->second * 3 < all_.size() * 2) return std::nullopt;
    const Suspects odd = Select(all_, [&](const Suspect& one) {
      return one.upper_half && one.upper_half != usual->first && !IsValid(one);
    });
    if (odd.empty() || (odd.size() > 1 && !std::ranges::all_of(odd, &Suspect::is_certain)))
      return std::nullopt;
    return Blame(odd, Certainty::kLikely, "its address is far from those of the other threads");
  }

  // A read that faults gives zero.
  std::optional<Culprit> FindEmptyRead() const {
    const Suspects empty =
        Select(all_, [](const Suspect& one) { return one.result.value_or(0) == 0; });
    if (empty.size() != 1 || all_.size() < 2 || IsValid(empty.front())) return std::nullopt;
    return Blame(empty, Certainty::kLikely, "it is the only one of its warp that has read nothing");
  }

  std::string ExplainFailure() const {
    if (all_.empty()) return "the threads that ran the instruction are no longer running";
    if (std::ranges::all_of(all_, [](const Suspect& one) { return one.upper_half == 0U; }))
      return "the address has been overwritten; its upper half is 0, as with a null pointer";
    if (std::ranges::none_of(all_, [](const Suspect& one) { return one.address.has_value(); }))
      return "the address has been overwritten since, and cannot be recomputed";
    return is_complete_ ? "their addresses lie in several pages, none of them known to be bad"
                        : "the warp ran past the fault, and no thread still holds an address that "
                          "is known to be bad";
  }

 private:
  Culprit Blame(const Suspects& guilty, Certainty certainty, std::string evidence) const {
    if (guilty.size() > 1)
      absl::StrAppend(&evidence, "; so it is with ", Count(guilty.size() - 1, "other thread"),
                      " of its warp");
    const Suspect& first = guilty.front();
    Culprit culprit{first.lane, certainty, evidence};
    if (first.address) culprit.access = DescribeAccess(use_, *first.address, first.facts);
    return culprit;
  }

  const MemoryUse& use_;
  const bool is_complete_;
  Suspects all_;
};

Culprit Investigate(GpuState& gpu, const Warp& warp, v1::Fault::Kind kind, AddressFinder& finder,
                    const MemoryUse& use) {
  using enum sass::Trust;
  const Investigation sure(gpu, warp, kind, use, finder.Find(use, kAnyWay));
  std::optional<Culprit> culprit = sure.Prove();
  if (!culprit) culprit = sure.SingleOut();
  if (!culprit) culprit = sure.FindOutlier();
  for (const sass::Trust trust : {kShortestWay, kNoSteps}) {
    if (culprit) break;
    const Investigation guess(gpu, warp, kind, use, finder.Find(use, trust));
    culprit = guess.SingleOut();
    if (!culprit) culprit = guess.FindOutlier();
    if (!culprit && kind != v1::Fault::MISALIGNED_ADDRESS) culprit = guess.FindEmptyRead();
    // That address is some steps off.
    if (culprit && trust == kNoSteps) culprit->access.reset();
  }
  return culprit.value_or(
      Culprit{.lane = ActiveLanes(warp).front(), .evidence = sure.ExplainFailure()});
}

}  // namespace

Culprit FindCulprit(GpuState& gpu, const Warp& warp, v1::Fault::Kind kind) {
  Culprit unknown{.lane = ActiveLanes(warp).front(),
                  .evidence = "jdbg cannot compute this instruction's address"};
  absl::StatusOr<AddressFinder> finder = AddressFinder::Create(gpu, warp);
  if (!finder.ok()) unknown.evidence = std::string(finder.status().message());
  const Space space = kind == v1::Fault::OUT_OF_RANGE_ADDRESS ? Space::kShared : Space::kGlobal;
  const MemoryUse* const use = finder.ok() ? finder->instruction().UseOf(space) : nullptr;
  if (use == nullptr) return unknown;
  Culprit culprit = Investigate(gpu, warp, kind, *finder, *use);
  // A copy may be told to read nothing, and either of its addresses may be the misaligned one.
  const sass::Instruction& instruction = finder->instruction();
  const bool is_ambiguous =
      instruction.memory.size() > 1 && (kind == v1::Fault::MISALIGNED_ADDRESS ||
                                        instruction.sources.size() > 2 || instruction.Has("ZFILL"));
  if (is_ambiguous) culprit.certainty = std::min(culprit.certainty, Certainty::kLikely);
  return culprit;
}

}  // namespace jdbg::faults
