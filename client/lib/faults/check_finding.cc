#include "client/lib/faults/check_finding.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "client/lib/symbols/names.h"
#include "recorder/signature.h"

namespace jdbg::faults {
namespace {

using recorder::FindingKind;

void DescribeWrite(const recorder::Finding& finding, v1::Fault& fault) {
  const uint64_t offset = finding.place - finding.allocation;
  v1::MemoryAccess& access = *fault.mutable_access();
  access.set_operation("write");
  access.set_bytes(finding.count);
  access.set_space("global");
  access.set_address(Hex(finding.place));
  if (finding.kind == FindingKind::kUnderrun) {
    fault.set_kind(v1::Fault::BUFFER_UNDERRUN);
    fault.set_description("Something wrote before the start of an allocation.");
    access.set_problem(Count(0 - offset, "byte") + " before its start");
  } else if (finding.kind == FindingKind::kOverrun) {
    fault.set_kind(v1::Fault::BUFFER_OVERRUN);
    fault.set_description("Something wrote past the end of an allocation.");
    access.set_problem(Count(offset, "byte") + " from its start");
  } else {
    fault.set_kind(v1::Fault::WRITE_AFTER_FREE);
    fault.set_description("Something wrote to an allocation after its free.");
    access.set_problem(Count(offset, "byte") + " from its start");
  }
  absl::StrAppend(
      fault.mutable_description(),
      fault.has_launch()
          ? " Only this launch had it as a writable argument, so it is the likely cause."
          : " That was a kernel, a copy or the CPU.");
  fault.set_thread_evidence("--guard saw the write afterwards; `jdbg check` finds its line");
}

void DescribeCopy(const recorder::Finding& finding, v1::Fault& fault) {
  fault.set_kind(v1::Fault::BUFFER_OVERRUN);
  fault.set_description("A copy or a memset goes past the end of an allocation.");
  v1::MemoryAccess& access = *fault.mutable_access();
  access.set_operation("copy");
  access.set_space("global");
  access.set_address(Hex(finding.place));
  if (finding.count > UINT32_MAX) {
    const auto as_signed = static_cast<int64_t>(finding.count);
    return access.set_problem(
        absl::StrCat("its length is ", as_signed, " bytes",
                     as_signed < 0 ? ", which CUDA takes as a huge number" : ""));
  }
  access.set_bytes(finding.count);
  const uint64_t end = finding.place - finding.allocation + finding.count;
  access.set_problem("it ends " + Count(end, "byte") + " from the allocation's start");
}

void DescribeNumber(const recorder::Finding& finding, v1::Fault& fault) {
  fault.set_kind(v1::Fault::NAN_OR_INF);
  fault.set_description("This is the first launch that wrote a NaN or an infinity.");
  uint64_t fields = 1;
  for (const v1::KernelArgument& argument : fault.launch().arguments()) {
    if (argument.position() != finding.argument) continue;
    fields = recorder::FindRealType(recorder::FindPointee(argument.type())).fields;
    if (argument.has_allocation()) *fault.mutable_allocation() = argument.allocation();
  }
  v1::BadValue& value = *fault.mutable_bad_value();
  const uint64_t element = finding.place / fields;
  value.set_argument(finding.argument);
  value.set_element(static_cast<double>(element));
  if (fields > 1) value.set_field(std::string(1, "xyzw"[finding.place % fields]));
  value.set_value(finding.kind == FindingKind::kNan        ? "NaN"
                  : finding.kind == FindingKind::kInfinity ? "Inf"
                                                           : "-Inf");
  value.set_count(static_cast<double>(finding.count));
}

}  // namespace

bool IsCheckFinding(const v1::Fault& fault) {
  return fault.kind() >= v1::Fault::BUFFER_OVERRUN && fault.kind() <= v1::Fault::NAN_OR_INF;
}

void DescribeFinding(const recorder::Finding& finding, v1::Fault& fault) {
  if (finding.kind == FindingKind::kLongCopy) return DescribeCopy(finding, fault);
  fault.set_kernel(fault.launch().kernel());
  if (fault.launch().has_grid_size()) {
    *fault.mutable_grid_size() = fault.launch().grid_size();
    *fault.mutable_block_size() = fault.launch().block_size();
  }
  (finding.kind >= FindingKind::kNan ? DescribeNumber : DescribeWrite)(finding, fault);
}

std::string FormatBadValue(const v1::BadValue& value) {
  return absl::StrFormat(
      "%s in element %.0f%s of argument %d%s", value.value(), value.element(),
      value.field().empty() ? "" : ", field " + value.field() + ",", value.argument(),
      value.count() > 1 ? absl::StrFormat(", and %.0f more after it", value.count() - 1) : "");
}

std::vector<std::string> DescribeLimits(const v1::CheckLimits& limits) {
  constexpr size_t kMaxNamed = 12;
  std::vector<std::string> notes(limits.notes().begin(), limits.notes().end());
  std::vector<std::string> names;
  for (const std::string& kernel : limits.kernels()) {
    const std::string name = kernel.empty() ? "one with no name" : BareName(Demangle(kernel));
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  if (names.empty()) return notes;
  if (const size_t count = names.size(); count > kMaxNamed) {
    names.resize(kMaxNamed);
    names.push_back(absl::StrCat("and ", count - kMaxNamed, " more"));
  }
  notes.push_back(absl::StrCat(
      "--catch nan could not look into all that these kernels write: ", absl::StrJoin(names, ", "),
      ". It needs plain floating-point pointers to memory that CUDA allocated."));
  return notes;
}

}  // namespace jdbg::faults
