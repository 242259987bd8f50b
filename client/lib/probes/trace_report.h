#ifndef JDBG_CLIENT_LIB_PROBES_TRACE_REPORT_H_
#define JDBG_CLIENT_LIB_PROBES_TRACE_REPORT_H_

#include <string>
#include <vector>

#include "client/lib/probes/samples.h"
#include "jdbg/v1/tests.pb.h"

namespace jdbg::probes {

// The counts and ranges of the samples, and the first `rows` of them.
v1::TraceReport Summarize(const std::vector<Sample>& samples,
                          const std::vector<std::string>& expressions, size_t rows);

std::string FormatTrace(const v1::TraceReport& report);

}  // namespace jdbg::probes

#endif  // JDBG_CLIENT_LIB_PROBES_TRACE_REPORT_H_
