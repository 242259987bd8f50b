#include "client/lib/faults/finding_list.h"

#include <re2/re2.h>

#include <algorithm>
#include <functional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "client/lib/faults/check_finding.h"
#include "client/lib/faults/explanation_view.h"
#include "client/lib/faults/kernel_arguments.h"
#include "client/lib/faults/page.h"
#include "client/lib/symbols/names.h"

namespace jdbg::faults {
namespace {

// One tool has the path that the compiler was given, and another the whole of it.
bool IsSameLine(const v1::SourceLocation& a, const v1::SourceLocation& b) {
  const std::string one = "/" + Path(a.file()).lexically_normal().relative_path().string();
  const std::string other = "/" + Path(b.file()).lexically_normal().relative_path().string();
  return a.line() != 0 && a.line() == b.line() && (one.ends_with(other) || other.ends_with(one));
}

bool IsAtSamePlace(const v1::SanitizerFinding& a, const v1::SanitizerFinding& b) {
  if (a.has_location() || b.has_location()) return IsSameLine(a.location(), b.location());
  return !a.frames().empty() && !b.frames().empty() &&
         FormatFrame(a.frames(0)) == FormatFrame(b.frames(0));
}

// For a write that --guard has found afterwards, and so without its line.
bool IsSameWrite(const v1::SanitizerFinding& guards, const v1::SanitizerFinding& other) {
  // memcheck ends the kernel at a read, and so misses the write that follows it.
  if (!other.title().starts_with("Invalid __global__")) return false;
  const bool is_read = other.title().starts_with("Invalid __global__ read");
  const auto is_same = [](const Frames& a, const Frames& b) {
    return !a.empty() && !b.empty() && IsSameLine(a[0].location(), b[0].location());
  };
  if (is_read && !is_same(guards.launch_frames(), other.launch_frames())) return false;
  return other.has_allocation() ? is_same(guards.allocation().frames(), other.allocation().frames())
                                : is_same(guards.launch_frames(), other.launch_frames());
}

void Absorb(const v1::SanitizerFinding& finding, const std::string& checker,
            v1::SanitizerFinding& known) {
  if (std::ranges::count(known.checkers(), checker) == 0) known.add_checkers(checker);
  known.add_details(absl::StrCat(checker, " also reports: ", FormatTitle(finding)));
  if (!known.has_allocation() && finding.has_allocation())
    *known.mutable_allocation() = finding.allocation();
  if (known.launch_frames().empty()) *known.mutable_launch_frames() = finding.launch_frames();
}

v1::SanitizerFinding AsFinding(const v1::Explanation& explanation) {
  v1::Fault fault = explanation.fault();
  v1::SanitizerFinding finding;
  finding.set_title(FormatTitle(fault));
  finding.set_count(1);
  *finding.mutable_frames() = fault.frames();
  *finding.mutable_launch_frames() = fault.launch().frames();
  if (fault.has_location()) *finding.mutable_location() = fault.location();
  if (fault.has_source()) *finding.mutable_source() = fault.source();
  if (fault.has_allocation()) finding.mutable_allocation()->Swap(fault.mutable_allocation());
  fault.clear_allocation();
  if (IsCheckFinding(fault)) fault.clear_thread_evidence();
  finding.add_details(fault.description());
  for (const std::string& line : SplitLines(FormatCulprit(fault)))
    finding.add_details(std::string(absl::StripPrefix(line, "  ")));
  for (const v1::HostLaunch& launch : explanation.launches_in_flight()) {
    finding.add_details(
        absl::StrCat("It may be ", Shorten(launch.kernel()),
                     launch.has_location() ? " from " + FormatLocation(launch.location()) : ""));
  }
  return finding;
}

}  // namespace

void AddAllocations(const recorder::Reader& recording, HostFrames& frames,
                    std::vector<v1::SanitizerFinding>& findings) {
  static const LazyRE2 kAddress = {"(?:Address|Access to) 0x([[:xdigit:]]+)"};
  static const LazyRE2 kNearest = {"nearest allocation at 0x([[:xdigit:]]+)"};
  const uint64_t last = recording.file().header.launch_count;
  const std::vector<v1::AddressRange> no_host_memory;
  for (v1::SanitizerFinding& finding : findings) {
    const std::string details = absl::StrJoin(finding.details(), "\n");
    // The sanitizer's nearest is a live one, so a freed one comes first.
    for (const RE2* pattern : {&*kAddress, &*kNearest}) {
      uint64_t address = 0;
      const recorder::AllocationEntry* const entry =
          RE2::PartialMatch(details, *pattern, RE2::Hex(&address))
              ? recording.FindAllocation(address, last)
              : nullptr;
      if (entry == nullptr || finding.has_allocation()) continue;
      // Only memcheck ends the program at its finding. Else the free may have come later.
      const uint64_t number = finding.title().starts_with("Invalid") ? last : entry->made_after + 1;
      *finding.mutable_allocation() =
          KernelArguments(recording, frames, no_host_memory, number).Describe(*entry);
    }
  }
}

void MergeByLine(v1::SanitizerFinding finding, const std::string& checker, Findings& findings) {
  const auto known = std::ranges::find_if(findings, std::bind_front(IsAtSamePlace, finding));
  if (known != findings.end()) return Absorb(finding, checker, *known);
  finding.add_checkers(checker);
  *findings.Add() = std::move(finding);
}

void ListFault(v1::Explanation& explanation) {
  if (!explanation.has_fault()) return;
  v1::SanitizerFinding finding = AsFinding(explanation);
  Findings& findings = *explanation.mutable_findings();
  const bool is_nan = explanation.fault().kind() == v1::Fault::NAN_OR_INF;
  const auto same = std::ranges::find_if(findings, std::bind_front(IsSameWrite, finding));
  if (!is_nan && !finding.has_location() && same != findings.end())
    return Absorb(finding, recorder::kGuardCheck, *same);
  MergeByLine(std::move(finding), is_nan ? recorder::kNanCheck : recorder::kGuardCheck, findings);
}

bool IsFaultListed(const v1::Explanation& explanation) {
  return explanation.has_fault() && !explanation.findings().empty() &&
         !explanation.findings(0).checkers().empty();
}

}  // namespace jdbg::faults
