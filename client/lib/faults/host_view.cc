#include "client/lib/faults/host_view.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/text.h"
#include "client/lib/faults/check_finding.h"
#include "client/lib/faults/host_frames.h"
#include "client/lib/symbols/names.h"

namespace jdbg::faults {
namespace {

constexpr int kMaxArgumentsShown = 16;
constexpr int kMaxRefusalsShown = 5;
constexpr int kMaxThreadGroupsShown = 16;
constexpr int kMaxCallersShown = 8;
constexpr int kCallersInList = 2;

std::string KernelName(const v1::HostLaunch& launch) {
  if (!launch.kernel().empty()) return Shorten(launch.kernel());
  return launch.is_graph() ? "a graph" : "a kernel";
}

std::string NameAndShape(const v1::HostLaunch& launch) {
  if (!launch.has_grid_size()) return KernelName(launch);
  return absl::StrCat(KernelName(launch), " ", FormatShape(launch.grid_size(), launch.block_size()),
                      launch.shared_bytes() == 0
                          ? ""
                          : ", " + Count(launch.shared_bytes(), "byte") + " of shared memory");
}

// The user's own frames, with one line for each run of others. With none of the user's, the first.
std::vector<std::string> FoldFrames(const Frames& frames) {
  const bool has_own = std::ranges::any_of(frames, IsUsersFrame);
  std::vector<std::string> lines;
  int hidden = 0;
  for (const v1::Frame& frame : frames) {
    if (has_own && !IsUsersFrame(frame) && !lines.empty()) {
      ++hidden;
      continue;
    }
    if (lines.size() >= kMaxCallersShown) {
      lines.emplace_back("and more; --json has all");
      break;
    }
    if (hidden > 0) lines.push_back(absl::StrCat("(", Count(hidden, "library frame"), ")"));
    hidden = 0;
    lines.push_back(FormatFrame(frame));
  }
  return lines;
}

void AddRows(const char* label, const std::vector<std::string>& lines, Page& page) {
  for (const std::string& line : lines) page.Row(std::exchange(label, ""), line);
}

std::vector<std::string> FormatArguments(const v1::HostLaunch& launch) {
  std::vector<std::string> lines;
  for (const v1::KernelArgument& argument : launch.arguments()) {
    if (lines.size() == kMaxArgumentsShown) {
      lines.emplace_back("and more; --json has all");
      break;
    }
    lines.push_back(
        absl::StrCat(argument.has_offset() ? absl::StrCat("   at byte ", argument.offset(), ": ")
                                           : absl::StrCat(argument.position(), ": "),
                     Shorten(argument.type()), argument.type().empty() ? "" : " = ",
                     argument.value(), argument.memory().empty() ? "" : ": ", argument.memory()));
  }
  return lines;
}

// "embedding at functional.py:2551, libtorch_cuda.so"
std::string FormatLibrary(const v1::HostLaunch& launch) {
  const auto python = std::ranges::find_if(launch.library_frames(), &v1::Frame::is_python);
  if (python == launch.library_frames().end()) return launch.library();
  return absl::StrCat(python->function(), " at ", FormatLocation(python->location()),
                      launch.library().empty() ? "" : ", ", launch.library());
}

void AddLaunchDetails(const v1::HostLaunch& launch, Page& page) {
  if (launch.has_location())
    page.AddSource(launch.location(), launch.has_source() ? &launch.source() : nullptr);
  page.Skip();
  page.Row("Through", FormatLibrary(launch));
  AddRows("Call chain", FoldFrames(launch.frames()), page);
  AddRows("Captured in", FoldFrames(launch.capture_frames()), page);
  AddRows("Arguments", FormatArguments(launch), page);
}

std::string FormatNumber(const v1::HostLaunch& launch) {
  const std::string number = absl::StrFormat("launch %.0f", launch.number());
  if (launch.count() <= 1) return number;
  return absl::StrCat(number, ", or one of ", launch.count() - 1,
                      " later ones from the same place");
}

void AddLaunch(const std::string& what, const v1::HostLaunch& launch, Page& page) {
  page.Heading(Style::kBold,
               absl::StrCat("The CPU launched ", what,
                            launch.is_graph() ? " in a graph: " : " here: ", FormatNumber(launch)));
  AddLaunchDetails(launch, page);
}

void AddInFlight(const v1::Explanation& explanation, Page& page) {
  const auto& launches = explanation.launches_in_flight();
  if (launches.empty()) return;
  page.Heading(Style::kBold, IsCheckFinding(explanation.fault())
                                 ? "The launches that may have done it, oldest first"
                             : launches.size() == 1
                                 ? "The launch that was in flight"
                                 : "The launches that were in flight, oldest first");
  for (const v1::HostLaunch& launch : launches) {
    page.Line(absl::StrCat(NameAndShape(launch), ": ", FormatNumber(launch)));
    if (launches.size() == 1) return AddLaunchDetails(launch, page);
    for (int i = 0; i < std::min(launch.frames_size(), kCallersInList); ++i)
      page.Line("  from " + FormatFrame(launch.frames(i)));
    if (!launch.capture_frames().empty())
      page.Line("  captured in " + FormatFrame(launch.capture_frames(0)));
    for (const std::string& line : FormatArguments(launch)) page.Line("    " + line);
  }
}

}  // namespace

void AddRefusals(const v1::Explanation& explanation, Page& page) {
  const auto& refusals = explanation.refused_launches();
  for (int i = 0; i < std::min(refusals.size(), kMaxRefusalsShown); ++i) {
    const v1::HostLaunch& launch = refusals[i].launch();
    page.Heading(
        refusals[i].fails_run() ? Style::kRed : Style::kYellow,
        absl::StrCat("Launch refused: ", NameAndShape(launch),
                     launch.count() > 1 ? absl::StrCat(", ", launch.count(), " times") : ""));
    page.Line(refusals[i].reason());
    if (refusals[i].fails_run()) page.Line("This kernel never ran.");
    AddLaunchDetails(launch, page);
  }
  if (refusals.size() > kMaxRefusalsShown) {
    page.Heading(Style::kRed, absl::StrCat("And ", refusals.size() - kMaxRefusalsShown,
                                           " more; --json has all"));
  }
}

std::vector<const v1::HostLaunch*> ListLaunches(const v1::Explanation& explanation) {
  std::vector<const v1::HostLaunch*> launches;
  if (explanation.fault().has_launch()) launches.push_back(&explanation.fault().launch());
  for (const v1::KernelLaunch& kernel : explanation.kernels()) {
    if (kernel.has_launch()) launches.push_back(&kernel.launch());
  }
  for (const v1::HostLaunch& launch : explanation.launches_in_flight()) launches.push_back(&launch);
  return launches;
}

std::string FormatTitle(const v1::RefusedLaunch& refusal) {
  return "refused launch of " + KernelName(refusal.launch());
}

void AddLaunches(const v1::Explanation& explanation, Page& page) {
  if (explanation.fault().has_launch()) AddLaunch("it", explanation.fault().launch(), page);
  for (const v1::KernelLaunch& kernel : explanation.kernels()) {
    if (kernel.has_launch()) AddLaunch(BareName(kernel.kernel()), kernel.launch(), page);
  }
  AddInFlight(explanation, page);
  AddRefusals(explanation, page);
}

void AddCpuCrash(const v1::Explanation& explanation, Page& page) {
  const v1::CpuCrash& crash = explanation.cpu_crash();
  if (crash.signal() == 0) return;
  page.Heading(Style::kRed, absl::StrCat("CPU crash", crash.child().empty() ? "" : " in ",
                                         crash.child(), ": ", crash.description()));
  if (!crash.likely_cause().empty()) page.Line(crash.likely_cause());
  if (crash.has_location())
    page.AddSource(crash.location(), crash.has_source() ? &crash.source() : nullptr);
  page.AddFrames("Backtrace", crash.frames());
}

void AddCpuThreads(const v1::Explanation& explanation, Page& page) {
  const auto& groups = explanation.cpu_threads();
  if (explanation.cpu_crash().signal() != 0) return;
  if (groups.empty())
    return page.AddFrames("Where the CPU's main thread is", explanation.cpu_crash().frames());
  page.Heading(Style::kBold, "Where the CPU's threads stand");
  for (int i = 0; i < std::min(groups.size(), kMaxThreadGroupsShown); ++i) {
    const v1::CpuThreadGroup& group = groups[i];
    page.Line(absl::StrCat(Count(group.threads(), "thread"), " of ", group.process()));
    std::string source = group.source_line();
    for (const std::string& line : FoldFrames(group.frames())) {
      page.Line("    " + line);
      if (!source.empty() && absl::StrContains(line, FormatLocation(group.location())))
        page.Line("      " + page.paint(Style::kFaint, std::exchange(source, "")));
    }
  }
  if (groups.size() > kMaxThreadGroupsShown) {
    page.Line(absl::StrCat("and ", Count(groups.size() - kMaxThreadGroupsShown, "more place"),
                           "; --json has all"));
  }
}

}  // namespace jdbg::faults
