#ifndef JDBG_CLIENT_FRONTENDS_CLI_REPORTER_H_
#define JDBG_CLIENT_FRONTENDS_CLI_REPORTER_H_

#include <string>

#include "absl/time/clock.h"
#include "client/frontends/cli/context.h"
#include "client/lib/reports/results_folder.h"

namespace jdbg::cli {

// The reports that the flags of `run` and `test` ask for.
class Reporter {
 public:
  // Refuses a place that cannot be written before anything runs, and removes old reports.
  static absl::StatusOr<Reporter> Begin(const Context& context, const std::string& name);

  v1::TestReport& report() { return report_; }
  const reports::ResultsFolder& results() const { return results_; }
  // `test` always does. `run` does with --results or --fetch.
  bool writes_results() const;

  // Writes them all, and returns the code to exit with. `outcome` is what cut the run short, if
  // anything did.
  int Finish(const absl::Status& outcome);

 private:
  explicit Reporter(const Context& context);

  absl::Status Write();

  const Context& context_;
  absl::Time start_ = absl::Now();
  reports::ResultsFolder results_;
  v1::TestReport report_;
};

}  // namespace jdbg::cli

#endif  // JDBG_CLIENT_FRONTENDS_CLI_REPORTER_H_
