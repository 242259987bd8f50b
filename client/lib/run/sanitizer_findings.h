#ifndef JDBG_CLIENT_LIB_RUN_SANITIZER_FINDINGS_H_
#define JDBG_CLIENT_LIB_RUN_SANITIZER_FINDINGS_H_

#include "client/lib/faults/sanitizer_log.h"
#include "client/lib/run/failure_report.h"

namespace jdbg {

// What a run under a sanitizer has found. It is an error if the sanitizer did not work.
absl::StatusOr<faults::SanitizerReport> ReadFindings(AgentClient& agent, const Launch& launch,
                                                     const RunResult& result,
                                                     const FailureOptions& options);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_RUN_SANITIZER_FINDINGS_H_
