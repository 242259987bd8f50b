#ifndef JDBG_CLIENT_LIB_RUN_CHECKERS_H_
#define JDBG_CLIENT_LIB_RUN_CHECKERS_H_

#include "client/lib/run/verdict.h"

namespace jdbg {

// `jdbg check`: runs the program with the launch's own checks, and then under each tool of the
// board's sanitizer. There is one verdict and one bundle for all.
absl::StatusOr<JudgedRun> RunEveryChecker(AgentClient& agent, const Launch& launch,
                                          const RunOptions& run, const FailureOptions& failure,
                                          ProgramIo& io);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_RUN_CHECKERS_H_
