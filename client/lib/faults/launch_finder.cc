#include "client/lib/faults/launch_finder.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "base/bytes.h"
#include "client/lib/faults/check_finding.h"
#include "client/lib/faults/fault_explainer.h"
#include "client/lib/faults/host_view.h"
#include "client/lib/faults/kernel_arguments.h"
#include "client/lib/symbols/names.h"
#include "recorder/signature.h"

namespace jdbg::faults {
namespace {

using recorder::LaunchEntry;

constexpr size_t kMaxInFlight = 8;

bool HasSize(const std::array<uint32_t, 3>& size, const v1::Dim3& wanted) {
  return wanted.x() == 0 || size == std::array{wanted.x(), wanted.y(), wanted.z()};
}

}  // namespace

LaunchFinder::LaunchFinder(recorder::Reader recording, std::vector<v1::AddressRange> host_memory,
                           HostFrames& frames)
    : recording_(std::move(recording)),
      host_memory_(std::move(host_memory)),
      frames_(frames),
      launches_(recording_.Launches()) {}

bool LaunchFinder::HasNameAndShape(const LaunchEntry& entry, const v1::KernelLaunch& wanted) {
  if (!HasSize(entry.grid, wanted.grid_size()) || !HasSize(entry.block, wanted.block_size()))
    return false;
  const auto [name, is_new] = names_.try_emplace(entry.kernel);
  if (is_new) name->second = Demangle(recording_.NameOf(entry));
  return name->second.empty() || wanted.kernel().empty() || name->second == wanted.kernel();
}

bool LaunchFinder::HasArguments(const LaunchEntry& entry, absl::string_view arguments) const {
  const recorder::KernelEntry& kernel = recording_.KernelOf(entry);
  const auto is_same = [&](recorder::Parameter part) {
    const absl::string_view recorded =
        Slice(recorder::Reader::ArgumentsOf(entry), part.offset, part.size);
    const absl::string_view seen = Slice(arguments, part.offset, recorded.size());
    return recorded.substr(0, seen.size()) == seen;
  };
  // The bytes between parameters are not defined.
  return kernel.parameter_count == 0
             ? is_same({0, recorder::kMaxArgumentBytes})
             : std::all_of(kernel.parameters.begin(),
                           kernel.parameters.begin() + kernel.parameter_count, is_same);
}

LaunchFinder::Candidates LaunchFinder::GroupByPlace(const Candidates& all) {
  std::map<std::array<uint32_t, 5>, size_t> positions;
  Candidates groups;
  for (const Candidate& one : all) {
    const auto [position, is_new] = positions.try_emplace(
        {one.kernel->kernel, one.launch->stack.native, one.launch->stack.python,
         one.kernel->stack.native, one.kernel->stack.python},
        groups.size());
    if (is_new) groups.push_back(one);
    if (!is_new) ++groups[position->second].count;
  }
  return groups;
}

LaunchFinder::Candidates LaunchFinder::FindAll(
    absl::FunctionRef<bool(const LaunchEntry&)> is_in_time,
    absl::FunctionRef<bool(const LaunchEntry&)> fits) const {
  std::multimap<uint64_t, const LaunchEntry*> nodes;
  for (const LaunchEntry* node : recording_.Nodes()) {
    if (fits(*node) && nodes.count(node->executable) < kMaxInFlight)
      nodes.emplace(node->executable, node);
  }
  Candidates found;
  for (const LaunchEntry* launch : launches_) {
    if (!is_in_time(*launch)) continue;
    if (launch->kernel != recorder::kWholeGraph) {
      if (fits(*launch)) found.push_back({launch, launch});
      continue;
    }
    const auto [first, last] = nodes.equal_range(launch->executable);
    for (auto node = first; node != last; ++node) found.push_back({launch, node->second});
  }
  return found;
}

LaunchFinder::Candidates LaunchFinder::Match(const v1::KernelLaunch& wanted,
                                             absl::string_view arguments) {
  Candidates found =
      FindAll([&](const LaunchEntry& launch) { return !HasFinished(recording_.file(), launch); },
              [&](const LaunchEntry& kernel) {
                return HasNameAndShape(kernel, wanted) && HasArguments(kernel, arguments);
              });
  // One whose name is known says more than one that only has the shape.
  const auto has_name = [](const Candidate& one) { return one.kernel->kernel != 0; };
  if (!wanted.kernel().empty() && std::ranges::any_of(found, has_name))
    std::erase_if(found, std::not_fn(has_name));
  return GroupByPlace(found);
}

LaunchFinder::Candidates LaunchFinder::InFlight() const {
  Candidates all;
  for (const LaunchEntry* launch : launches_) {
    if (!HasFinished(recording_.file(), *launch)) all.push_back({launch, launch});
  }
  return GroupByPlace(all);
}

v1::HostLaunch LaunchFinder::Describe(const Candidate& candidate) {
  v1::HostLaunch launch = recording_.Describe(*candidate.kernel);
  if (candidate.kernel != candidate.launch) {
    v1::HostLaunch graph = recording_.Describe(*candidate.launch);
    launch.mutable_capture_frames()->Swap(launch.mutable_frames());
    launch.mutable_frames()->Swap(graph.mutable_frames());
    launch.set_number(graph.number());
    launch.set_is_graph(true);
  }
  launch.set_count(candidate.count);
  frames_.Resolve(launch);
  KernelArguments(recording_, frames_, host_memory_, candidate.launch->number)
      .AddTo(*candidate.kernel, launch);
  return launch;
}

void LaunchFinder::AddInFlight(const Candidates& candidates, v1::Explanation& explanation) {
  // The GPU is seldom far behind the CPU.
  const size_t skipped = candidates.size() - std::min(candidates.size(), kMaxInFlight);
  for (size_t i = skipped; i < candidates.size(); ++i)
    *explanation.add_launches_in_flight() = Describe(candidates[i]);
  if (skipped == 0) return;
  explanation.add_notes(absl::StrCat(
      "Earlier launches from ", skipped,
      " more places may have been in flight too. With CUDA_LAUNCH_BLOCKING=1 only one is."));
}

void AdviseOnLines(bool recorder_was_full, v1::Explanation& explanation) {
  const v1::CpuCrash& crash = explanation.cpu_crash();
  const auto is_own_code = [](const v1::Frame& frame) {
    return !frame.module().empty() && !recorder::IsThirdParty(frame.module()) &&
           !frame.module().starts_with("/usr/bin/");
  };
  if (crash.signal() != 0 && !crash.has_location() &&
      std::ranges::any_of(crash.frames(), is_own_code)) {
    explanation.add_notes(
        "There are no lines for this backtrace. Build with -g, and send the build with `jdbg "
        "deploy`.");
  }
  const std::vector<const v1::HostLaunch*> shown = ListLaunches(explanation);
  if (shown.empty()) return;
  auto& notes = *explanation.mutable_notes();
  if (std::ranges::none_of(shown, [](const auto* launch) { return launch->library().empty(); }))
    std::replace(notes.begin(), notes.end(), std::string(kNoLinesNote),
                 std::string(kLibraryKernelNote));
  if (std::ranges::any_of(shown, &v1::HostLaunch::has_location)) return;
  explanation.add_notes(recorder_was_full
                            ? "The recorder had no room left for this launch's call chain."
                            : "No line of yours is in the launch's call chain. For C++, build the "
                              "CPU's code with -g, and send it with `jdbg deploy` or `jdbg run`.");
}

void LaunchFinder::AddToFault(absl::string_view arguments, v1::Explanation& explanation) {
  v1::Fault& fault = *explanation.mutable_fault();
  v1::KernelLaunch wanted;
  wanted.set_kernel(fault.kernel());
  *wanted.mutable_grid_size() = fault.grid_size();
  *wanted.mutable_block_size() = fault.block_size();
  const Candidates found = Match(wanted, arguments);
  if (found.size() != 1) return AddInFlight(found.empty() ? InFlight() : found, explanation);
  *fault.mutable_launch() = Describe(found.front());
  if (fault.kernel().empty()) fault.set_kernel(fault.launch().kernel());
  KernelArguments(recording_, frames_, host_memory_, found.front().launch->number)
      .AddAllocation(fault);
}

bool LaunchFinder::MayWrite(const LaunchEntry& entry, uint64_t start, uint64_t bytes) const {
  const recorder::KernelEntry& kernel = recording_.KernelOf(entry);
  std::set<size_t> only_read;
  uint32_t count = 0;
  recorder::ForEachParameterType(Demangle(recording_.NameOf(entry)), [&](std::string_view type) {
    if (count < kernel.parameter_count && recorder::FindPointee(type).ends_with(" const"))
      only_read.insert(kernel.parameters[count].offset);
    ++count;
  });
  // The recording may lack the argument.
  if (kernel.parameter_count < std::max(count, 1U) ||
      entry.argument_bytes >= recorder::kMaxArgumentBytes)
    return true;
  const absl::string_view arguments = recorder::Reader::ArgumentsOf(entry);
  for (size_t at = 0; at < arguments.size(); at += sizeof(uint64_t)) {
    if (Load<uint64_t>(arguments, at) - start <= bytes && !only_read.contains(at)) return true;
  }
  return false;
}

uint64_t LaunchFinder::AddAllocationOf(const recorder::Finding& finding, v1::Fault& fault) {
  const auto* const entry = recording_.FindAllocation(finding.allocation, UINT64_MAX);
  if (entry == nullptr) return 0;
  const bool is_freed = finding.kind == recorder::FindingKind::kWriteAfterFree;
  const uint64_t number = is_freed ? UINT64_MAX : entry->made_after + 1;
  *fault.mutable_allocation() =
      KernelArguments(recording_, frames_, host_memory_, number).Describe(*entry);
  return (is_freed ? entry->freed_after : entry->made_after) + 1;
}

void LaunchFinder::AddLongCopy(const recorder::Finding& finding, v1::Fault& fault) {
  AddAllocationOf(finding, fault);
  v1::HostLaunch call;
  for (v1::Frame& frame : recording_.Frames(recording_.file().long_copy))
    *call.add_frames() = std::move(frame);
  frames_.Resolve(call);
  *fault.mutable_frames() = call.frames();
  if (call.has_location()) *fault.mutable_location() = call.location();
  if (call.has_source()) *fault.mutable_source() = call.source();
  DescribeFinding(finding, fault);
}

void LaunchFinder::AddFinding(const recorder::Finding& finding, v1::Explanation& explanation) {
  v1::Fault& fault = *explanation.mutable_fault();
  if (finding.kind == recorder::FindingKind::kLongCopy) return AddLongCopy(finding, fault);
  const bool is_write = finding.kind < recorder::FindingKind::kNan;
  const uint64_t first =
      std::max(finding.first_launch, is_write ? AddAllocationOf(finding, fault) : 0);
  const Candidates found = GroupByPlace(FindAll(
      [&](const LaunchEntry& launch) {
        return launch.number >= first && launch.number <= finding.last_launch;
      },
      [&](const LaunchEntry& kernel) {
        return !is_write || MayWrite(kernel, finding.allocation, fault.allocation().bytes());
      }));
  if (found.size() == 1) {
    *fault.mutable_launch() = Describe(found.front());
  } else {
    AddInFlight(found, explanation);
  }
  DescribeFinding(finding, fault);
}

void LaunchFinder::AddLaunches(const std::vector<std::string>& arguments,
                               v1::Explanation& explanation) {
  const auto arguments_of = [&](size_t i) { return i < arguments.size() ? arguments[i] : ""; };
  const recorder::Finding& finding = recording_.file().checks.finding;
  if (finding.kind != recorder::FindingKind::kNone &&
      (!explanation.has_fault() || IsCheckFinding(explanation.fault())))
    return AddFinding(finding, explanation);
  // Taking such a dump ends the kernels, which the program may see as an error.
  const bool is_dump_of_hang = !explanation.device().empty() && explanation.has_cpu_crash();
  const uint32_t error = is_dump_of_hang ? 0 : recording_.file().header.fault;
  if (error != 0 && !explanation.has_fault()) *explanation.mutable_fault() = FaultOfError(error);
  if (explanation.has_fault()) return AddToFault(arguments_of(0), explanation);
  // The kernel that faulted may have ended before the dump.
  if (explanation.kernels().empty() && !is_dump_of_hang)
    return AddInFlight(InFlight(), explanation);
  for (int i = 0; i < std::min<int>(explanation.kernels_size(), kMaxInFlight); ++i) {
    const Candidates found = Match(explanation.kernels(i), arguments_of(i));
    if (found.size() == 1) {
      *explanation.mutable_kernels(i)->mutable_launch() = Describe(found.front());
    } else if (explanation.launches_in_flight().empty()) {
      AddInFlight(found.empty() ? InFlight() : found, explanation);
    }
  }
}

}  // namespace jdbg::faults
