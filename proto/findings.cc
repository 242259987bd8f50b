#include "proto/findings.h"

#include <utility>

#include "absl/strings/str_split.h"
#include "base/text.h"

namespace jdbg {
namespace {

v1::Finding Make(absl::string_view check, v1::Finding::Severity severity, absl::string_view cause,
                 absl::string_view fix) {
  v1::Finding finding;
  finding.set_check(std::string(check));
  finding.set_severity(severity);
  finding.set_cause(Printable(cause));
  finding.set_fix(Printable(fix));
  return finding;
}

}  // namespace

v1::Finding Passed(absl::string_view check, absl::string_view found) {
  return Make(check, v1::Finding::SEVERITY_OK, found, "");
}

v1::Finding Skipped(absl::string_view check, absl::string_view cause, absl::string_view fix) {
  return Make(check, v1::Finding::SEVERITY_SKIPPED, cause, fix);
}

v1::Finding Warning(absl::string_view check, absl::string_view cause, absl::string_view fix) {
  return Make(check, v1::Finding::SEVERITY_WARNING, cause, fix);
}

v1::Finding Failed(absl::string_view check, absl::string_view cause, absl::string_view fix) {
  return Make(check, v1::Finding::SEVERITY_ERROR, cause, fix);
}

v1::Finding Explained(absl::string_view check, v1::Finding::Severity severity,
                      absl::string_view message) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(message, absl::MaxSplits('\n', 1));
  return Make(check, severity, parts.first, parts.second);
}

}  // namespace jdbg
