#include "client/lib/faults/explanation_view.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "base/shell.h"
#include "base/text.h"
#include "client/lib/symbols/names.h"
#include "proto/fields.h"
#include "proto/lease_text.h"

namespace jdbg::faults {
namespace {

using Frames = google::protobuf::RepeatedPtrField<v1::Frame>;

constexpr int kMaxFramesShown = 24;
constexpr int kMaxGroupsShown = 10;
constexpr int kMaxFindingsShown = 10;

std::string Format(const v1::SourceLocation& location) {
  return absl::StrCat(location.file(), ":", location.line());
}

std::string Shape(const v1::Dim3& grid, const v1::Dim3& block) {
  return absl::StrCat("<<<", FormatIndex(grid), ", ", FormatIndex(block), ">>>");
}

class Page {
 public:
  explicit Page(const Painter& paint) : paint_(paint) {}

  std::string Take() { return std::move(text_); }

  void AddFault(const v1::Fault& fault, const std::string& device) {
    Heading(Style::kRed, "GPU fault: " + FormatTitle(fault));
    Line(fault.description());
    if (fault.has_location())
      AddSource(fault.location(), fault.has_source() ? &fault.source() : nullptr);
    text_ += "\n";
    AddCulprit(fault);
    Row("Instruction", fault.instruction());
    if (!fault.frames().empty()) {
      const auto holder = std::ranges::find(fault.frames(), false, &v1::Frame::inlined);
      const bool is_known = holder != fault.frames().end() && !holder->function().empty();
      Row("PC", fault.frames(0).pc() +
                    (is_known ? absl::StrCat(", which is ", BareName(holder->function()), "+",
                                             holder->offset())
                              : ""));
    }
    if (fault.has_grid_size()) {
      Row("Launch",
          Shape(fault.grid_size(), fault.block_size()) + (device.empty() ? "" : " on " + device));
    }
    if (fault.faulted_warps() > 1)
      Row("Also", Count(fault.faulted_warps() - 1, "other warp") + " faulted");
    if (fault.frames_size() > 1) AddFrames("Call chain, innermost first", fault.frames());
  }

  void AddCulprit(const v1::Fault& fault) {
    AddThread(fault);
    if (fault.has_access()) {
      const v1::MemoryAccess& access = fault.access();
      Row("Access", absl::StrCat(access.operation(), " of ", Count(access.bytes(), "byte"), " at ",
                                 access.space(), " address ", access.address()));
      Row("", access.problem());
    }
  }

  void AddFindings(const v1::Explanation& explanation) {
    const auto& findings = explanation.findings();
    for (int i = 0; i < std::min(findings.size(), kMaxFindingsShown); ++i) {
      const v1::SanitizerFinding& finding = findings[i];
      Heading(Style::kRed, "Sanitizer: " + FormatTitle(finding));
      for (const std::string& detail : finding.details()) Line(detail);
      if (finding.has_location())
        AddSource(finding.location(), finding.has_source() ? &finding.source() : nullptr);
      if (finding.frames_size() > 1 || !finding.has_location())
        AddFrames("Call chain, innermost first", finding.frames());
    }
    if (findings.size() > kMaxFindingsShown) {
      Heading(Style::kRed,
              absl::StrCat("And ", Count(findings.size() - kMaxFindingsShown, "more finding"),
                           "; --json has all"));
    }
  }

  void AddKernels(const v1::Explanation& explanation) {
    Heading(Style::kBold, explanation.kernels().empty()
                              ? "No kernel was running on " + explanation.device()
                              : "No fault. Running on " + explanation.device() + ":");
    for (const v1::KernelLaunch& launch : explanation.kernels()) {
      Line(absl::StrCat(Shorten(launch.kernel()), " ",
                        Shape(launch.grid_size(), launch.block_size())));
    }
  }

  void AddGroups(const v1::Explanation& explanation) {
    Heading(Style::kBold, "Where the GPU's threads stand");
    const auto& groups = explanation.thread_groups();
    for (int i = 0; i < std::min(groups.size(), kMaxGroupsShown); ++i) {
      const v1::ThreadGroup& group = groups[i];
      Line(absl::StrFormat("%7d %s", group.threads(), FormatPlace(group)));
      if (!group.source_line().empty())
        Line(absl::StrCat("          ", paint_(Style::kFaint, group.source_line())));
      Line("          " + FormatFirstThread(group));
    }
    if (groups.size() > kMaxGroupsShown)
      Line(absl::StrCat("and ", Count(groups.size() - kMaxGroupsShown, "more place"),
                        "; --json has all"));
  }

  void AddCpuCrash(const v1::CpuCrash& crash) {
    if (crash.signal() != 0) {
      Heading(Style::kRed, "CPU crash: " + crash.description());
      if (!crash.likely_cause().empty()) Line(crash.likely_cause());
      if (crash.has_location())
        AddSource(crash.location(), crash.has_source() ? &crash.source() : nullptr);
    }
    AddFrames(crash.signal() != 0 ? "Backtrace" : "Where the CPU's main thread stands",
              crash.frames());
  }

  void AddRun(const v1::RunRecord& run) {
    if (!run.gpu_errors().empty()) Heading(Style::kRed, "The kernel's log reports a GPU fault");
    for (const std::string& line : run.gpu_errors()) Line(line);
    if (run.program().empty()) return;
    Heading(Style::kBold, "The run");
    Row("Command", absl::StrCat(run.program(), " ", ShellJoin(ToVector(run.arguments()))));
    Row("End", absl::StrCat("it ", run.outcome(), ", at ", run.time()));
    Row("Board", absl::StrCat(run.target(), run.identity().model().empty() ? "" : ": ",
                              run.identity().model()));
    Row("Changes", Describe(run.changes()));
  }

  void AddNotes(const StringField& notes) {
    if (!notes.empty() && !text_.empty()) text_ += "\n";
    for (const std::string& note : notes)
      absl::StrAppend(&text_, paint_(Style::kYellow, "Note: "), note, "\n");
  }

 private:
  void Heading(Style style, const std::string& title) {
    absl::StrAppend(&text_, text_.empty() ? "" : "\n", paint_(style, title), "\n");
  }

  void Line(const std::string& line) { absl::StrAppend(&text_, "  ", line, "\n"); }

  void Row(const char* label, const std::string& value) {
    if (!value.empty()) Line(absl::StrFormat("%-12s %s", label, value));
  }

  void AddThread(const v1::Fault& fault) {
    if (!fault.has_thread()) return Row("Thread", "not known: " + fault.thread_evidence());
    const std::string block = "block " + FormatIndex(fault.block());
    if (fault.thread_is_exact()) {
      Row("Thread",
          paint_(Style::kBold, absl::StrCat(block, ", thread ", FormatIndex(fault.thread()))));
      return Row("", fault.thread_evidence());
    }
    Row("Warp", absl::StrCat(block, ", threads ", FormatIndex(fault.warp_first_thread()), " to ",
                             FormatIndex(fault.warp_last_thread())));
    Row("", absl::StrCat(fault.has_access()
                             ? "not certain, but likely thread " + FormatIndex(fault.thread())
                             : "which thread is not known",
                         ": ", fault.thread_evidence()));
  }

  void AddSource(const v1::SourceLocation& location, const v1::SourceExcerpt* source) {
    text_ += "\n";
    if (source == nullptr) {
      return Line(absl::StrCat("at ", paint_(Style::kGreen, Format(location)),
                               ", which is not on this machine; see --source-root"));
    }
    Line("at " + paint_(Style::kGreen, absl::StrCat(source->path(), ":", location.line())));
    uint32_t number = source->first_line();
    for (const std::string& line : source->lines()) {
      const bool is_it = number == location.line();
      const std::string text = absl::StrFormat("%s %4d | %s", is_it ? ">" : " ", number++, line);
      Line(is_it ? paint_(Style::kBold, text) : text);
    }
    if (source->changed_after_build())
      Line(paint_(Style::kYellow,
                  "This file was changed after the build, so the line may have moved."));
  }

  void AddFrames(const char* title, const Frames& frames) {
    if (frames.empty()) return;
    Heading(Style::kBold, title);
    int shown = 0;
    for (int i = 0; i < frames.size(); ++shown) {
      if (shown == kMaxFramesShown)
        return Line(absl::StrCat("and ", frames.size() - i, " more; --json has all"));
      const std::string frame = FormatFrame(frames[i]);
      int repeats = 1;
      while (i + repeats < frames.size() && FormatFrame(frames[i + repeats]) == frame) ++repeats;
      Line(absl::StrFormat("#%-2d %s%s", i, frame,
                           repeats > 1 ? absl::StrCat(", ", repeats, " times") : ""));
      i += repeats;
    }
  }

  const Painter& paint_;
  std::string text_;
};

}  // namespace

std::string FormatFrame(const v1::Frame& frame) {
  const std::string function = Shorten(frame.function());
  if (frame.has_location()) {
    return absl::StrCat(function, " at ", Format(frame.location()),
                        frame.inlined() ? ", inlined" : "");
  }
  if (!frame.module().empty()) {
    return absl::StrCat(function, function.empty() ? "" : " in ",
                        Path(frame.module()).filename().string(), "+", frame.offset());
  }
  if (function.empty()) return frame.pc();
  return frame.offset().empty() ? function : absl::StrCat(function, "+", frame.offset());
}

std::string FormatIndex(const v1::Dim3& index) {
  return absl::StrFormat("(%d,%d,%d)", index.x(), index.y(), index.z());
}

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

std::string FormatTitle(const v1::Fault& fault) {
  const std::string kind =
      absl::AsciiStrToLower(absl::StrReplaceAll(v1::Fault::Kind_Name(fault.kind()), {{"_", " "}}));
  return absl::StrCat(fault.kind() == v1::Fault::OTHER ? "exception" : kind,
                      fault.kernel().empty() ? "" : " in ", Shorten(fault.kernel()));
}

std::string FormatTitle(const v1::SanitizerFinding& finding) {
  return finding.count() > 1 ? absl::StrCat(finding.title(), ", ", finding.count(), " times")
                             : finding.title();
}

std::string FormatCulprit(const v1::Fault& fault) {
  const Painter plain(false);
  Page page(plain);
  page.AddCulprit(fault);
  return page.Take();
}

std::string FormatExplanation(const v1::Explanation& explanation, const Painter& paint) {
  Page page(paint);
  if (explanation.has_fault()) {
    page.AddFault(explanation.fault(), explanation.device());
  } else if (!explanation.device().empty()) {
    page.AddKernels(explanation);
  }
  if (!explanation.thread_groups().empty()) page.AddGroups(explanation);
  page.AddFindings(explanation);
  if (explanation.has_cpu_crash()) page.AddCpuCrash(explanation.cpu_crash());
  page.AddRun(explanation.run());
  page.AddNotes(explanation.notes());
  return page.Take();
}

}  // namespace jdbg::faults
