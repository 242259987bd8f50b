#include "client/frontends/cli/verdict_output.h"

#include <iostream>
#include <string>

#include "base/status.h"
#include "client/frontends/terminal/messages.h"
#include "client/lib/reports/github.h"
#include "client/lib/run/runner.h"

namespace jdbg::cli {

absl::StatusOr<int> ShowVerdicts(const Invocation& call, const v1::TestReport& report) {
  if (!report.error().empty()) ReportError(absl::UnknownError(report.error()));
  // The runner reads both streams, and standard output is not jdbg's to use.
  if (reports::IsInGithubActions()) {
    const std::string annotations = reports::FormatAnnotations(report);
    if (!annotations.empty()) std::cerr << "\n" << annotations;
  }
  call.PrintJson(report);
  if (std::cout.flush()) return report.exit_code();
  ReportError(ErrnoError("write the result"));
  return report.exit_code() == 0 ? kExitFailed : report.exit_code();
}

}  // namespace jdbg::cli
