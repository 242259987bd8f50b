#ifndef JDBG_CLIENT_LIB_FAULTS_CHECK_FINDING_H_
#define JDBG_CLIENT_LIB_FAULTS_CHECK_FINDING_H_

// The words for what the recorder's checks report.

#include <string>
#include <vector>

#include "jdbg/v1/faults.pb.h"
#include "jdbg/v1/sessions.pb.h"
#include "recorder/format.h"

namespace jdbg::faults {

// Whether `--guard` or `--catch nan` has found it in memory. The GPU has not faulted then.
bool IsCheckFinding(const v1::Fault& fault);

// What the finding itself tells. `fault` has its launch and allocation, where those are known.
void DescribeFinding(const recorder::Finding& finding, v1::Fault& fault);

// "NaN in element 7 of argument 2"
std::string FormatBadValue(const v1::BadValue& value);

// A sentence each.
std::vector<std::string> DescribeLimits(const v1::CheckLimits& limits);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_CHECK_FINDING_H_
