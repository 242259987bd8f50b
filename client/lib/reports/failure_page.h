#ifndef JDBG_CLIENT_LIB_REPORTS_FAILURE_PAGE_H_
#define JDBG_CLIENT_LIB_REPORTS_FAILURE_PAGE_H_

#include <string>

#include "jdbg/v1/tests.pb.h"

namespace jdbg::reports {

// One HTML page with all that is known of a failure. It has no script, and loads nothing.
std::string FormatFailurePage(const v1::TestResult& test);

}  // namespace jdbg::reports

#endif  // JDBG_CLIENT_LIB_REPORTS_FAILURE_PAGE_H_
