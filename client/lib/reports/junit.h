#ifndef JDBG_CLIENT_LIB_REPORTS_JUNIT_H_
#define JDBG_CLIENT_LIB_REPORTS_JUNIT_H_

#include <string>

#include "jdbg/v1/tests.pb.h"

namespace jdbg::reports {

// What the program did is a <failure>. What jdbg, the link or a board did is an <error>.
std::string FormatJunit(const v1::TestReport& report);

}  // namespace jdbg::reports

#endif  // JDBG_CLIENT_LIB_REPORTS_JUNIT_H_
