#ifndef JDBG_CLIENT_LIB_RUN_VERDICT_H_
#define JDBG_CLIENT_LIB_RUN_VERDICT_H_

#include "client/lib/run/failure_report.h"
#include "jdbg/v1/tests.pb.h"

namespace jdbg {

struct JudgedRun {
  // Named after the program. It has no secrets.
  v1::TestResult result;
  absl::Time start;
  bool was_cancelled = false;
  // Set if a GPU fault would have gone unseen.
  std::string unchecked_reason;
};

// Runs a program, has the job explain a failure, and gives the verdict. An error is a
// failure of jdbg, the link or the board, and says nothing of the program.
absl::StatusOr<JudgedRun> RunAndJudge(AgentClient& agent, const Launch& launch,
                                      const RunOptions& run, const FailureOptions& failure,
                                      ProgramIo& io);

// The second half of that.
absl::StatusOr<JudgedRun> Judge(AgentClient& agent, const Launch& launch, const RunResult& ran,
                                const FailureOptions& failure);

// The last step of a verdict, after a test's properties have had their say: a pass becomes
// UNCHECKED.
void MarkIfUnchecked(const std::string& unchecked_reason, v1::TestResult& result);

// For a test that such an error has kept from running.
v1::TestResult NotRun(const std::string& name, const absl::Status& error);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_RUN_VERDICT_H_
