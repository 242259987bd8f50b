#include "client/lib/faults/explanation_view.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "base/shell.h"
#include "base/text.h"
#include "client/lib/faults/check_finding.h"
#include "client/lib/faults/dump_explainer.h"
#include "client/lib/faults/finding_list.h"
#include "client/lib/faults/host_view.h"
#include "client/lib/symbols/names.h"
#include "proto/fields.h"
#include "proto/lease_text.h"

namespace jdbg::faults {
namespace {

constexpr int kMaxGroupsShown = 10;
constexpr int kMaxFindingsShown = 10;

std::string DescribeHottest(const v1::Telemetry& telemetry) {
  const auto hottest =
      std::ranges::max_element(telemetry.temperatures(), {}, &v1::Telemetry::Temperature::celsius);
  if (hottest == telemetry.temperatures().end()) return "";
  return absl::StrFormat("%.1f C at most (%s)", hottest->celsius(), hottest->name());
}

// The parts about the GPU and the run.
class GpuPage : public Page {
 public:
  using Page::Page;

  void AddFault(const v1::Fault& fault, const std::string& device) {
    Heading(Style::kRed, "GPU fault: " + FormatTitle(fault));
    Line(fault.description());
    if (fault.has_location())
      AddSource(fault.location(), fault.has_source() ? &fault.source() : nullptr);
    Skip();
    AddCulprit(fault);
    Row("Instruction", fault.instruction());
    if (!fault.frames().empty() && !IsCheckFinding(fault)) {
      const auto holder = std::ranges::find(fault.frames(), false, &v1::Frame::inlined);
      const bool is_known = holder != fault.frames().end() && !holder->function().empty();
      Row("PC", fault.frames(0).pc() +
                    (is_known ? absl::StrCat(", which is ", BareName(holder->function()), "+",
                                             holder->offset())
                              : ""));
    }
    if (fault.has_grid_size()) {
      Row("Launch", FormatShape(fault.grid_size(), fault.block_size()) +
                        (device.empty() ? "" : " on " + device));
    }
    if (fault.faulted_warps() > 1)
      Row("Also", Count(fault.faulted_warps() - 1, "other warp") + " faulted");
    if (fault.frames_size() > 1) AddFrames("Call chain, innermost first", fault.frames());
  }

  void AddCulprit(const v1::Fault& fault) {
    if (fault.has_thread() || !fault.thread_evidence().empty()) AddThread(fault);
    if (fault.has_bad_value()) Row("Value", FormatBadValue(fault.bad_value()));
    if (fault.has_access()) {
      const v1::MemoryAccess& access = fault.access();
      const std::string size = access.bytes() == 0 ? "" : " of " + Count(access.bytes(), "byte");
      Row("Access", absl::StrCat(access.operation(), size, " at ", access.space(), " address ",
                                 access.address()));
      Row("", access.problem());
    }
    if (fault.has_allocation()) Row("Allocation", FormatAllocation(fault.allocation()));
  }

  void AddFindings(const v1::Explanation& explanation) {
    const auto& findings = explanation.findings();
    for (int i = 0; i < std::min(findings.size(), kMaxFindingsShown); ++i) {
      const v1::SanitizerFinding& finding = findings[i];
      const std::string checkers = absl::StrJoin(finding.checkers(), ", ");
      Heading(Style::kRed,
              absl::StrCat(checkers.empty() ? "Sanitizer" : checkers, ": ", FormatTitle(finding)));
      for (const std::string& detail : finding.details()) Line(detail);
      if (finding.has_allocation()) Row("Allocation", FormatAllocation(finding.allocation()));
      if (finding.has_location())
        AddSource(finding.location(), finding.has_source() ? &finding.source() : nullptr);
      if (finding.frames_size() > 1 || !finding.has_location())
        AddFrames("Call chain, innermost first", finding.frames());
      if (!finding.launch_frames().empty())
        AddFrames("The CPU launched it here", finding.launch_frames());
    }
    if (findings.size() > kMaxFindingsShown) {
      Heading(Style::kRed,
              absl::StrCat("And ", Count(findings.size() - kMaxFindingsShown, "more finding"),
                           "; --json has all"));
    }
  }

  void AddKernels(const v1::Explanation& explanation) {
    const bool is_sure = std::ranges::count(explanation.notes(), kUnrecordedFaultNote) == 0;
    Heading(Style::kBold,
            absl::StrCat(is_sure ? "" : "A fault may be missing from this dump. ",
                         explanation.kernels().empty() ? "No kernel was running on "
                         : is_sure                     ? "No fault. Running on "
                                                       : "Running on ",
                         explanation.device(), explanation.kernels().empty() ? "" : ":"));
    for (const v1::KernelLaunch& launch : explanation.kernels()) {
      Line(absl::StrCat(Shorten(launch.kernel()), " ",
                        FormatShape(launch.grid_size(), launch.block_size())));
    }
  }

  void AddGroups(const v1::Explanation& explanation) {
    Heading(Style::kBold, "Where the GPU's threads stand");
    const auto& groups = explanation.thread_groups();
    for (int i = 0; i < std::min(groups.size(), kMaxGroupsShown); ++i) {
      const v1::ThreadGroup& group = groups[i];
      Line(absl::StrFormat("%7d %s", group.threads(), FormatPlace(group)));
      if (!group.source_line().empty())
        Line(absl::StrCat("          ", paint(Style::kFaint, group.source_line())));
      Line("          " + FormatFirstThread(group));
    }
    if (groups.size() > kMaxGroupsShown)
      Line(absl::StrCat("and ", Count(groups.size() - kMaxGroupsShown, "more place"),
                        "; --json has all"));
  }

  void AddRun(const v1::RunRecord& run) {
    if (!run.gpu_errors().empty()) Heading(Style::kRed, "The kernel's log reports a GPU fault");
    for (const std::string& line : run.gpu_errors()) Line(line);
    if (run.program().empty()) return;
    if (!run.journal().empty()) Heading(Style::kBold, "The end of its journal");
    for (const std::string& line : run.journal()) Line(line);
    Heading(Style::kBold, "The run");
    Row("Service", run.service());
    Row("Command", absl::StrCat(run.program(), " ", ShellJoin(ToVector(run.arguments()))));
    Row("End", absl::StrCat("it ", run.outcome(), ", at ", run.time()));
    Row("Board", absl::StrCat(run.target(), run.identity().model().empty() ? "" : ": ",
                              run.identity().model()));
    if (run.count() > 1)
      Row("Before", absl::StrCat(run.count() - 1, " more of these, of which no record is kept"));
    if (!run.service().empty()) Row("Temperature", DescribeHottest(run.telemetry()));
    Row("Changes", Describe(run.changes()));
  }

  void AddNotes(const StringField& notes) {
    if (!notes.empty()) Skip();
    for (const std::string& note : notes) Add(paint(Style::kYellow, "Note: ") + note + "\n");
  }

 private:
  void AddThread(const v1::Fault& fault) {
    if (!fault.has_thread()) return Row("Thread", "not known: " + fault.thread_evidence());
    const std::string block = "block " + FormatIndex(fault.block());
    if (fault.thread_is_exact() || fault.thread_is_likely()) {
      Row("Thread",
          paint(Style::kBold, absl::StrCat(fault.thread_is_exact() ? "" : "likely ", block,
                                           ", thread ", FormatIndex(fault.thread()))));
      return Row("", fault.thread_evidence());
    }
    Row("Warp", absl::StrCat(block, ", threads ", FormatIndex(fault.warp_first_thread()), " to ",
                             FormatIndex(fault.warp_last_thread())));
    Row("", "which thread is not known: " + fault.thread_evidence());
  }
};

}  // namespace

std::string FormatPlace(const v1::ThreadGroup& group) {
  const char* state = group.faulted()      ? "faulted, now in "
                      : group.at_barrier() ? "at a barrier in "
                                           : "in ";
  return state + FormatFrame(group.frame());
}

std::string FormatFirstThread(const v1::ThreadGroup& group) {
  return absl::StrCat("from block ", FormatIndex(group.first_block()), ", thread ",
                      FormatIndex(group.first_thread()));
}

std::string FormatAllocation(const v1::Allocation& allocation) {
  return allocation.address() + ": " + allocation.description();
}

std::string FormatTitle(const v1::Fault& fault) {
  std::string kind =
      absl::AsciiStrToLower(absl::StrReplaceAll(v1::Fault::Kind_Name(fault.kind()), {{"_", " "}}));
  if (fault.kind() == v1::Fault::OTHER) kind = "exception";
  if (fault.kind() == v1::Fault::NAN_OR_INF) kind = "NaN or Inf";
  return absl::StrCat(kind, fault.kernel().empty() ? "" : " in ", Shorten(fault.kernel()));
}

std::string FormatTitle(const v1::SanitizerFinding& finding) {
  return finding.count() > 1 ? absl::StrCat(finding.title(), ", ", finding.count(), " times")
                             : finding.title();
}

std::string FormatCulprit(const v1::Fault& fault) {
  const Painter plain(false);
  GpuPage page(plain);
  page.AddCulprit(fault);
  return page.Take();
}

std::string FormatExplanation(const v1::Explanation& explanation, const Painter& paint) {
  GpuPage page(paint);
  if (IsFaultListed(explanation)) {
    AddRefusals(explanation, page);
  } else {
    if (explanation.has_fault()) {
      page.AddFault(explanation.fault(), explanation.device());
    } else if (!explanation.device().empty()) {
      page.AddKernels(explanation);
    }
    AddLaunches(explanation, page);
    if (!explanation.thread_groups().empty()) page.AddGroups(explanation);
  }
  page.AddFindings(explanation);
  AddCpuCrash(explanation, page);
  AddCpuThreads(explanation, page);
  page.AddRun(explanation.run());
  page.AddNotes(explanation.notes());
  return page.Take();
}

}  // namespace jdbg::faults
