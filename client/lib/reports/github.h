#ifndef JDBG_CLIENT_LIB_REPORTS_GITHUB_H_
#define JDBG_CLIENT_LIB_REPORTS_GITHUB_H_

// The workflow commands of GitHub Actions.

#include <string>

#include "jdbg/v1/tests.pb.h"

namespace jdbg::reports {

bool IsInGithubActions();

// An error at the line of each failure, and a warning for each lost board.
std::string FormatAnnotations(const v1::TestReport& report);

// For a program's output in the job's log: the runner obeys no command within the result.
std::string WithCommandsStopped(const std::string& lines);

}  // namespace jdbg::reports

#endif  // JDBG_CLIENT_LIB_REPORTS_GITHUB_H_
