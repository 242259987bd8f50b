#include "client/lib/reports/failure_page.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/shell.h"
#include "client/lib/faults/explanation_view.h"
#include "client/lib/faults/host_view.h"
#include "client/lib/reports/plot.h"
#include "client/lib/reports/wording.h"
#include "proto/fields.h"
#include "proto/lease_text.h"
#include "re2/re2.h"

namespace jdbg::reports {
namespace {

constexpr const char* kStyle =
#include "client/lib/reports/failure_page.css.inc"
    ;
constexpr int kMaxRows = 100;

// Each part is empty when it has nothing to show.
std::string Tag(const char* name, const std::string& text, const char* style = nullptr) {
  if (text.empty()) return "";
  return absl::StrCat("<", name, style != nullptr ? absl::StrCat(" class=\"", style, "\"") : "",
                      ">", EscapeMarkup(text), "</", name, ">\n");
}

std::string Section(const std::string& title, const std::string& markup) {
  return markup.empty() ? "" : Tag("h2", title) + markup;
}

std::string Table(const std::string& rows) {
  return rows.empty() ? "" : "<table>" + rows + "</table>\n";
}

std::string Fact(const char* label, const std::string& value) {
  return value.empty() ? "" : absl::StrCat("<tr>", Tag("th", label), Tag("td", value), "</tr>");
}

std::string Source(const v1::SourceExcerpt& source, uint32_t guilty) {
  if (source.lines().empty()) return "";
  std::string lines;
  uint32_t number = source.first_line();
  for (const std::string& line : source.lines()) {
    absl::StrAppend(&lines, number == guilty ? "<span class=\"guilty\">" : "<span>", "<b>", number,
                    "</b>", EscapeMarkup(line), "</span>");
    ++number;
  }
  return absl::StrCat(Tag("code", absl::StrCat(PathInCheckout(source.path()), ":", guilty)),
                      "<pre class=\"source\">", lines, "</pre>\n");
}

std::string Calls(const google::protobuf::RepeatedPtrField<v1::Frame>& frames) {
  std::string lines;
  for (int i = 0; i < std::min(frames.size(), kMaxRows); ++i) {
    absl::StrAppendFormat(&lines, "#%-2d %s\n", i, faults::FormatFrame(frames[i]));
  }
  return Tag("pre", lines);
}

std::string GpuFault(const v1::Explanation& explanation) {
  if (!explanation.has_fault()) return "";
  const v1::Fault& fault = explanation.fault();
  const std::string instruction =
      fault.instruction().empty() ? "" : "  Instruction  " + fault.instruction();
  return Tag("p", fault.description()) + Tag("pre", faults::FormatCulprit(fault) + instruction) +
         Calls(fault.frames());
}

std::string ThreadGroups(const v1::Explanation& explanation) {
  std::string rows;
  const auto& groups = explanation.thread_groups();
  for (int i = 0; i < std::min(groups.size(), kMaxRows); ++i) {
    const v1::ThreadGroup& group = groups[i];
    absl::StrAppendFormat(
        &rows,
        R"(<tr><td class="count">%d</td><td class="share"><div%s style="width:%.0f%%"></div></td><td>%s<br>%s%s</td></tr>)",
        group.threads(), group.faulted() ? R"( class="faulted")" : "",
        100.0 * group.threads() / groups[0].threads(), EscapeMarkup(faults::FormatPlace(group)),
        Tag("code", group.source_line()), Tag("small", faults::FormatFirstThread(group)));
  }
  return Table(rows);
}

std::string Findings(const v1::Explanation& explanation) {
  std::string markup;
  for (const v1::SanitizerFinding& finding : explanation.findings()) {
    std::vector<std::string> details(finding.details().begin(), finding.details().end());
    if (finding.has_allocation())
      details.push_back("Allocation " + faults::FormatAllocation(finding.allocation()));
    markup += Section(faults::FormatTitle(finding),
                      Source(finding.source(), finding.location().line()) +
                          Tag("pre", absl::StrJoin(details, "\n")) + Calls(finding.frames()) +
                          Calls(finding.launch_frames()));
  }
  return markup;
}

std::string AsText(void (*add)(const v1::Explanation&, faults::Page&),
                   const v1::Explanation& explanation) {
  const Painter plain(false);
  faults::Page page(plain);
  add(explanation, page);
  return Tag("pre", page.Take());
}

// What the C and C++ libraries say before they abort.
std::string LastWords(const std::string& output) {
  static const LazyRE2 kWords = {
      R"((?s).*(?:^|\n)[^\n]*?((?:terminate called|(?:double )?free(?:\(\):| or)|(?:m|re)alloc\(\):|munmap_chunk|)"
      R"(corrupted (?:size|double)|\*\*\* [a-z ]+ detected)[^\n]*(?:\n +what\(\):[^\n]*)?).*)",
      RE2::Latin1};
  static const LazyRE2 kAssertion = {R"((?m)^(.*Assertion .* failed\.)$)", RE2::Latin1};
  std::string words;
  if (!RE2::FullMatch(output, *kWords, &words)) RE2::PartialMatch(output, *kAssertion, &words);
  return words;
}

std::string TheRun(const v1::TestResult& test) {
  const v1::RunRecord& run = test.explanation().run();
  const v1::Identity& identity = run.identity();
  return Table(absl::StrCat(
      Fact("Command", absl::StrCat(run.program(), " ", ShellJoin(ToVector(run.arguments())))),
      Fact("End", absl::StrCat("it ", run.outcome(), ", at ", run.time())),
      Fact("Time", absl::StrFormat("%.1f s", test.seconds())),
      Fact("Run", test.runs() > 1 ? absl::StrCat("number ", test.runs()) : ""),
      Fact("Board",
           absl::StrCat(test.target(), identity.model().empty() ? "" : ": ", identity.model())),
      Fact("GPU", test.explanation().device()), Fact("JetPack", identity.jetpack()),
      Fact("CUDA", identity.cuda()), Fact("Power mode", run.telemetry().power_mode()),
      Fact("Changes", jdbg::Describe(run.changes())),
      Fact("Bundle", test.bundle().empty() ? "" : PathInCheckout(test.bundle()))));
}

}  // namespace

std::string FormatFailurePage(const v1::TestResult& test) {
  const v1::Explanation& explanation = test.explanation();
  const v1::CpuCrash& crash = explanation.cpu_crash();
  std::string notes;
  for (const StringField* list : {&test.notes(), &explanation.notes()}) {
    for (const std::string& note : *list) notes += Tag("p", note, "note");
  }
  // Each finding shows its own.
  const v1::SourceExcerpt source =
      explanation.findings().empty() ? test.source() : v1::SourceExcerpt();
  const std::string plots = FormatPlots(test);
  return absl::StrCat(
      R"(<!DOCTYPE html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">)",
      R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">)",
      Tag("title", absl::StrCat(test.name(), ": ", VerdictName(test.verdict()))), "<style>", kStyle,
      "</style>\n", Tag("h1", test.name()), Tag("p", Headline(test), "verdict"),
      crash.signal() == 0 ? "" : Tag("pre", LastWords(test.output())),
      Section("Source", Source(source, test.location().line())), notes,
      Section("The fault", GpuFault(explanation)),
      Section("The launch", AsText(faults::AddLaunches, explanation)), Findings(explanation),
      Section("Where the GPU's threads stand", ThreadGroups(explanation)),
      Section(crash.child().empty() ? "Backtrace" : "Backtrace of " + crash.child(),
              crash.signal() == 0 ? "" : Tag("p", crash.likely_cause()) + Calls(crash.frames())),
      Section("The CPU", AsText(faults::AddCpuThreads, explanation)),
      Section("The kernel's log", Tag("pre", absl::StrJoin(explanation.run().gpu_errors(), "\n"))),
      Section("The board during the run", plots.empty()
                                              ? Tag("p", "It reports no temperature and no clock.")
                                              : "<div class=\"plots\">" + plots + "</div>\n"),
      Section("Output", Tag("pre", test.output())), Section("The run", TheRun(test)), "</html>\n");
}

}  // namespace jdbg::reports
