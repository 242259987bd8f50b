#ifndef JDBG_CLIENT_LIB_REPORTS_PLOT_H_
#define JDBG_CLIENT_LIB_REPORTS_PLOT_H_

#include <string>

#include "jdbg/v1/tests.pb.h"

namespace jdbg::reports {

// HTML figures of the temperatures and of the clocks, each with an SVG. Empty without readings.
std::string FormatPlots(const v1::TestResult& test);

}  // namespace jdbg::reports

#endif  // JDBG_CLIENT_LIB_REPORTS_PLOT_H_
