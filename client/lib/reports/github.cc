#include "client/lib/reports/github.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/digest.h"
#include "base/environment.h"
#include "client/lib/reports/wording.h"

namespace jdbg::reports {
namespace {

std::string EscapeMessage(absl::string_view text) {
  return absl::StrReplaceAll(text, {{"%", "%25"}, {"\r", "%0D"}, {"\n", "%0A"}});
}

std::string EscapeProperty(absl::string_view text) {
  return absl::StrReplaceAll(EscapeMessage(text), {{":", "%3A"}, {",", "%2C"}});
}

std::string Annotation(const v1::TestResult& test) {
  std::string line = "::error ";
  if (test.has_location()) {
    absl::StrAppend(&line, "file=", EscapeProperty(PathInCheckout(test.location().file())),
                    ",line=", test.location().line(), ",");
  }
  const std::string details = Details(test);
  return absl::StrCat(
      line, "title=", EscapeProperty(test.name()), "::",
      EscapeMessage(absl::StrCat(Headline(test), "\n",
                                 details.empty() ? LastLines(test.output(), 20) : details)),
      "\n");
}

}  // namespace

bool IsInGithubActions() { return GetEnv("GITHUB_ACTIONS") == "true"; }

std::string FormatAnnotations(const v1::TestReport& report) {
  std::string lines;
  for (const v1::TestResult& test : report.tests()) {
    if (IsFailure(test)) lines += Annotation(test);
  }
  for (const v1::TestReport::LostBoard& board : report.lost_boards()) {
    absl::StrAppend(&lines, "::warning title=jdbg::", EscapeMessage(Describe(board)), "\n");
  }
  if (!report.error().empty())
    absl::StrAppend(&lines, "::error title=jdbg::", EscapeMessage(report.error()), "\n");
  return lines;
}

std::string WithCommandsStopped(const std::string& lines) {
  // A text cannot well hold its own digest.
  const std::string token = absl::BytesToHexString(DigestOf(lines));
  return absl::StrCat("::stop-commands::", token, "\n", lines, "::", token, "::\n");
}

}  // namespace jdbg::reports
