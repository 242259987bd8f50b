#include "client/ops/doctor/report_file.h"

#include <re2/re2.h>
#include <sys/utsname.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/version.h"
#include "client/lib/target/agent_client.h"
#include "client/lib/target/link_errors.h"

namespace jdbg::doctor {
namespace {

// Indented, since no line can then end the block.
std::string AsBlock(const std::string& text) {
  std::string block = "\n";
  for (const std::string& line : SplitLines(text)) absl::StrAppend(&block, "    ", line, "\n");
  return block + "\n";
}

std::string Anonymise(std::string text, const v1::Target& target,
                      const std::vector<Environment>& environments) {
  // These name nobody, and are words of the report too.
  static const LazyRE2 kCommon = {
      "|root|dev|user|nvidia|jetson|ubuntu|board|host|localhost|test|debug|video|cuda"};
  const auto hide = [&](const std::string& name, const char* stand_in) {
    if (!RE2::FullMatch(name, *kCommon))
      RE2::GlobalReplace(&text, RE2(R"(\b)" + RE2::QuoteMeta(name) + R"(\b)", RE2::Latin1),
                         stand_in);
  };
  text = Secrets(environments).Hide(text);
  if (!target.has_local())
    text = absl::StrReplaceAll(
        text, {{DescribeAddress(target), target.has_ssh() ? "ssh ADDRESS" : "via COMMAND"}});
  for (const Environment& environment : environments) {
    const Path home = (Path(ValueOf(environment, "HOME")) / "").parent_path();
    if (home.has_relative_path()) text = absl::StrReplaceAll(text, {{home.string(), "~"}});
  }
  for (const absl::string_view part : absl::StrSplit(target.ssh().destination(), '@'))
    hide(std::string(part), "ADDRESS");
  for (const Environment& environment : environments) hide(ValueOf(environment, "USER"), "USER");
  utsname machine{};
  uname(&machine);
  hide(machine.nodename, "HOST");
  static const LazyRE2 kAddress = {
      R"(\b(\d{1,3}\.){3}\d{1,3}\b|\b[[:xdigit:]]{1,4}(:[[:xdigit:]]{0,4}){3,7}\b)", RE2::Latin1};
  RE2::GlobalReplace(&text, *kAddress, "ADDRESS");
  return text;
}

}  // namespace

std::string FormatFinding(const v1::Finding& finding, const Painter& paint) {
  using v1::Finding;
  auto [word, style] = std::pair("ok     ", Style::kGreen);
  if (finding.severity() == Finding::SEVERITY_SKIPPED)
    std::tie(word, style) = std::pair("skipped", Style::kFaint);
  if (finding.severity() == Finding::SEVERITY_WARNING)
    std::tie(word, style) = std::pair("warning", Style::kYellow);
  if (finding.severity() == Finding::SEVERITY_ERROR)
    std::tie(word, style) = std::pair("ERROR  ", Style::kRed);
  std::string text =
      absl::StrFormat("%s  %-18s %s\n", paint(style, word), finding.check(), finding.cause());
  for (const std::string& line : SplitLines(finding.fix()))
    absl::StrAppendFormat(&text, "%28s%s\n", "", line);
  return text;
}

absl::Status WriteReportFile(const Path& file, const Transport& target,
                             const v1::DoctorReport& report,
                             const std::vector<Transcript>& transcripts) {
  std::string findings;
  for (const v1::Finding& finding : report.findings())
    findings += FormatFinding(finding, Painter(false));
  std::string text = absl::StrCat("# jdbg ", Version(), ": self-test\n", AsBlock(findings));
  for (const Transcript& transcript : transcripts)
    absl::StrAppend(&text, "## ", transcript.title, "\n", AsBlock(transcript.text));
  std::vector<Environment> environments = {CurrentEnvironment()};
  if (const auto agent = AgentClient::Connect(target); agent.ok())
    environments.push_back((*agent)->login_environment());
  return ReplaceFile(file, Printable(absl::StrReplaceAll(
                               Anonymise(text, target.target(), environments), {{"\t", "  "}})));
}

}  // namespace jdbg::doctor
