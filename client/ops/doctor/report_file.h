#ifndef JDBG_CLIENT_OPS_DOCTOR_REPORT_FILE_H_
#define JDBG_CLIENT_OPS_DOCTOR_REPORT_FILE_H_

#include <string>
#include <vector>

#include "client/lib/job/style.h"
#include "client/ops/doctor/self_test.h"
#include "jdbg/v1/reports.pb.h"

namespace jdbg::doctor {

// A line, and its fix below.
std::string FormatFinding(const v1::Finding& finding, const Painter& paint);

// One Markdown file for a bug report. Secrets, addresses, and the names of users and machines at
// both ends are left out.
absl::Status WriteReportFile(const Path& file, const Transport& target,
                             const v1::DoctorReport& report,
                             const std::vector<Transcript>& transcripts);

}  // namespace jdbg::doctor

#endif  // JDBG_CLIENT_OPS_DOCTOR_REPORT_FILE_H_
