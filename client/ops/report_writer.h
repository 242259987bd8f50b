#ifndef JDBG_CLIENT_OPS_REPORT_WRITER_H_
#define JDBG_CLIENT_OPS_REPORT_WRITER_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/secrets.h"
#include "client/lib/reports/results_folder.h"
#include "client/ops/workspace.h"

namespace jdbg::ops {

absl::Status CheckVerdictOptions(const v1::VerdictOptions& options);

// The files that the options of a run or a test ask for.
class ReportWriter {
 public:
  // Refuses a place that cannot be written before anything runs, and removes old reports.
  // `variables` may hold secrets.
  static absl::StatusOr<ReportWriter> Begin(const Workspace& workspace,
                                            const v1::VerdictOptions& options, bool writes_results,
                                            const Environment& variables, const std::string& name);

  v1::TestReport& report() { return report_; }
  const reports::ResultsFolder& results() const { return results_; }

  // Writes them all. `outcome` is what cut the run short, if anything did. It becomes the report's
  // `error`, as does a failure to write.
  v1::TestReport Finish(const absl::Status& outcome);

 private:
  ReportWriter(const Workspace& workspace, const v1::VerdictOptions& options, bool writes_results,
               const Environment& variables);

  void NoteError(const absl::Status& error);

  Secrets secrets_;
  Path junit_;
  bool writes_results_;
  reports::ResultsFolder results_;
  absl::Time start_ = MonotonicNow();
  v1::TestReport report_;
};

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_REPORT_WRITER_H_
